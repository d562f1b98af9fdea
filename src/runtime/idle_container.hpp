#pragma once

#include "runtime/container_spec.hpp"
#include "runtime/relay.hpp"
#include "runtime/root_filesystem.hpp"
#include "runtime/user_rights.hpp"

namespace graft {

/// A container whose first process only waits, and in which commands are run one after another.
/// A process may outlive its command, but neither this object nor graft.
class IdleContainer : NonMovable {
public:
    using RightsLookup = std::function<const UserRights&(const Account&)>;

    /// With a single id commands run as root, unless `rights_of` gives their user's rights.
    IdleContainer(std::unique_ptr<RootFilesystem> files, const RunSettings& image,
                  const ContainerRequest& request, const Sandbox& sandbox, Workspace& workspace,
                  const RightsLookup& rights_of = {});
    ~IdleContainer();

    /// Throws if the command never starts, or if the container was denied any of its files. After a
    /// timeout or an interrupt every process has ended, and the files are left.
    ProcessExit run(const Strings& command, const EnvList& env, Attachment attachment);

    [[nodiscard]] RootedDirectory root() { return root_of(running_init()); }
    [[nodiscard]] const LayerServer* server() const { return files_->server(); }
    /// Every command starts from this process.
    [[nodiscard]] const ProcessSpec& process() const { return process_; }
    [[nodiscard]] const std::vector<ImagePath>& mount_points() const { return mount_points_; }

private:
    const HostProcess& running_init();

    void end_processes() noexcept;

    std::unique_ptr<RootFilesystem> files_;
    std::vector<FileLock> held_volumes_;
    TempPath bundle_;
    Runc runc_;
    ProcessSpec process_;
    /// The arguments that go before each command, if it runs through `graft-init`.
    Strings launcher_;
    std::vector<ImagePath> mount_points_;
    std::optional<ContainerProcess> init_;
};

/// Clears what runc keeps of killed processes' idle containers, such as their cgroups. Bundles from
/// before a reboot are cleared only if `is_alone` says that no other graft uses the store.
void clear_abandoned_bundles(const fs::path& home, bool is_alone);

}  // namespace graft
