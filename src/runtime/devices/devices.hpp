#pragma once

#include "registry/image_config.hpp"
#include "runtime/container_options.hpp"
#include "runtime/user_namespace.hpp"

namespace graft {

struct DeviceNode {
    fs::path host;
    ImagePath target;
    std::string permissions = "rwm";
    bool is_block = false;
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
    std::uint32_t mode = 0;
    std::uint32_t uid = 0;
    std::uint32_t gid = 0;

    /// The host's path may be a link, as those in /dev/dri/by-path are.
    [[nodiscard]] bool is(const fs::path& device) const {
        return fs::weakly_canonical(host) == fs::weakly_canonical(device);
    }
};

struct Mount {
    std::string source;
    std::string target;
    std::string type = "bind";
    Strings options;
};

/// A program of the host that the runtime runs for a device.
struct Hook {
    /// Such as "createContainer".
    std::string stage;
    std::string path;
    Strings arguments;
    Strings env;
};

/// All that a container needs in order to use some devices.
struct DeviceSet {
    std::vector<DeviceNode> nodes;
    /// Each group is a name or a number.
    Strings groups;
    EnvList env;
    std::vector<Mount> mounts;
    std::vector<Hook> hooks;

    /// Throws if there is no such device.
    void add(const DeviceRequest& request);
};

/// Finds what `--device` and `--gpus` ask for. A missing device is `NotFound`, and a GPU that this
/// user may not open is `Denied`.
DeviceSet find_devices(const ContainerOptions& options);

/// Lists the devices that `--privileged` adds.
std::vector<DeviceNode> all_host_devices();

/// Subordinate ids lose the user's own access to devices, so a restricted device needs a single id.
/// So does `--user` with the user's own id, which is meant to own what the container writes.
IdMapping mapping_for(const ContainerOptions& options);

}  // namespace graft
