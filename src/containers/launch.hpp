#pragma once

#include "containers/container.hpp"
#include "containers/fault_guard.hpp"
#include "runtime/container_spec.hpp"
#include "runtime/devices/gpu_reservation.hpp"
#include "runtime/relay.hpp"

namespace graft {

/// The command follows the entrypoint, and if it is empty the image's is used.
struct RunRequest : ContainerRequest {
    /// These labels go on top of the image's.
    Annotations labels;
    /// The secrets serve this start alone, and are not stored.
    EnvList secrets;
    /// Empty text removes the image's entrypoint.
    std::optional<std::string> entrypoint;
};

/// Throws before any work is done if the network or the ports that `run` would need cannot be had.
void require_network_for(const ContainerOptions& options);

/// Whether there is a single id, and the process is meant to have the number that it has on the
/// host.
bool is_hosts_user(const ProcessSpec& process, const Sandbox& sandbox);
/// Gives the command as it must be started for such a process to have that number.
Strings command_under_ids(const ProcessSpec& process);

/// A container whose files are mounted, on its way to being started. A new container that never
/// starts is removed. Only the constructors need the workspace.
class Launch : NonMovable {
public:
    Launch(ContainerRecord record, const Image& image, Sandbox sandbox, Workspace& workspace);
    /// Prepares a stopped container. `start_lock` comes from `Container::lock_start`.
    Launch(Container container, FileLock start_lock, Sandbox sandbox, Workspace& workspace);

    [[nodiscard]] const Container& container() const { return container_; }
    [[nodiscard]] RootedDirectory root() const { return RootedDirectory(root_->path()); }

    /// Writes the bundle. A stopped container that is not configured again runs as it did before.
    void configure(RunRequest request, const DeviceSet& devices, Reporter& reporter);

    /// Waits while a cell has one of the container's GPUs to itself. Call this before a start.
    void await_gpus(Reporter& reporter);

    /// Starts the container and waits for it to end.
    Outcome run(const Attachment& attachment);
    /// Starts the container under a supervisor process. The status is 0 once the container runs.
    Outcome detach();

private:
    void mount(const Image& image, Workspace& workspace);
    void choose_launchers(ContainerSpec& spec, bool names_user, Reporter& reporter) const;

    /// Removes a new container, unless the pointer has been cleared.
    struct Discard : NonMovable {
        ~Discard();
        const Container* container = nullptr;
    };

    Container container_;
    Discard if_abandoned_;
    Sandbox sandbox_;
    std::optional<FileLock> start_lock_;
    std::optional<FileLock> lock_;
    fs::path home_;
    RunSettings image_settings_;
    std::unique_ptr<RootFilesystem> root_;
    EnvList secrets_;
    GpuReservation gpus_;
};

/// `detach` runs this in a fresh process, which forks the supervisor and returns once that has
/// started the container or has failed to.
Outcome supervise_in_background(const fs::path& directory);
inline constexpr const char* kSuperviseCommand = "supervise";

}  // namespace graft
