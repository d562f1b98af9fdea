#pragma once

#include "containers/container.hpp"
#include "runtime/devices/devices.hpp"
#include "runtime/relay.hpp"

namespace graft {

struct RunRequest {
    ContainerOptions options;
    /// Below the flags' own.
    EnvList env;
    /// For this start alone: they are not stored.
    EnvList secrets;
    /// Empty text removes the image's.
    std::optional<std::string> entrypoint;
    std::vector<std::string> command;
    StreamsWanted streams;
};

/// A process's exit status, or why there never was one.
using Outcome = std::variant<int, StartFailure>;

/// A container with its files mounted, on its way to being started. A new one that does not get
/// that far is removed. It needs the workspace only while it is being made.
class Launch : NonMovable {
public:
    Launch(ContainerRecord record, const Image& image, Sandbox sandbox, Workspace& workspace);
    /// For one that has stopped. `start_lock` is from `Container::lock_start`.
    Launch(Container container, FileLock start_lock, Sandbox sandbox, Workspace& workspace);

    [[nodiscard]] const Container& container() const { return container_; }
    [[nodiscard]] const RunSettings& image_settings() const { return image_settings_; }
    [[nodiscard]] RootedDirectory root() const { return RootedDirectory(root_->path()); }

    /// Without this, one that has stopped runs as it did before.
    void configure(const RunRequest& request, const DeviceSet& devices, Reporter& reporter);

    /// Stays until it ends.
    Outcome run(const Attachment& attachment);
    /// Leaves a process of its own in charge of it. The status is 0 once it runs.
    Outcome detach();

private:
    void mount(const Image& image, Workspace& workspace);

    /// Removes a new container unless it is let go.
    struct Discard : NonMovable {
        ~Discard();
        const Container* container = nullptr;
    };

    Container container_;
    Discard if_abandoned_;
    Sandbox sandbox_;
    std::optional<FileLock> start_lock_;
    std::optional<FileLock> lock_;
    RunSettings image_settings_;
    std::unique_ptr<RootFilesystem> root_;
    EnvList secrets_;
};

/// What `detach` runs, in a fresh process: it forks, and returns in the parent once the child has
/// started the container or has failed to.
Outcome supervise_in_background(const fs::path& directory);
inline constexpr const char* kSuperviseCommand = "supervise";

}  // namespace graft
