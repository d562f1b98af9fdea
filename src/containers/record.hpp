#pragma once

#include "recipe/recipe.hpp"
#include "runtime/container_spec.hpp"
#include "runtime/devices/gpus.hpp"
#include "runtime/runc.hpp"

namespace graft {

/// The names for the values of `NetworkAccess` and of `Volume::Kind`.
inline constexpr std::array<std::string_view, 3> kNetworkModes{"host", "none", "bridge"};
inline constexpr std::array<std::string_view, 4> kVolumeKinds{"bind", "volume", "anonymous",
                                                              "tmpfs"};

/// The stored record of how a container was made. The rest is in its bundle.
struct ContainerRecord {
    std::string name;
    /// The image's name, as the user wrote it.
    std::string image;
    UnixTime created = 0;
    std::string id_mapping;
    bool auto_remove = false;
    StreamsWanted streams;
    ProcessDefaults process;
    Strings entrypoint;
    Strings cmd;
    std::string stop_signal;
    std::vector<ImagePath> mount_points;
    Annotations labels;
    NetworkAccess network = NetworkAccess::Host;
    std::vector<PublishedPort> ports;
    /// The volumes that were asked for, with their places on the host.
    std::vector<Volume> volumes;
    /// The GPUs that no cell gets for itself while the container runs.
    std::vector<MachineGpu> gpus;
    /// Whether processes of the host's own user are started through `graft-init`, to have its ids.
    bool switches_user = false;
    /// The arguments that go before each command of `exec`.
    Strings exec_launcher;
    /// The name of the subject that `repro` made the container for, if it did.
    std::string subject;
    /// `repro` starts the container with these settings again, and shows the notice each time.
    ContainerSettings settings;
    std::string notice;

    static ContainerRecord parse(std::string_view text, std::string_view what);
    [[nodiscard]] std::string str() const;
    [[nodiscard]] Strings command() const;
};

}  // namespace graft
