#pragma once

#include "runtime/bundle.hpp"
#include "runtime/relay.hpp"
#include "runtime/user_rights.hpp"
#include "store/workspace.hpp"

namespace graft {

/// A container whose first process only waits, and in which commands are run one after another.
/// A process may outlive its command, but neither this object nor graft.
class IdleContainer : NonMovable {
public:
    /// `spec.process` is what each command starts from. With `rights`, commands run as that user.
    IdleContainer(ContainerSpec spec, const fs::path& root, const Sandbox& sandbox,
                  Workspace& workspace, const UserRights* rights = nullptr);
    ~IdleContainer();

    /// Throws if the command never starts. A timeout or an interrupt ends every process, and leaves
    /// the files.
    ProcessExit run(const std::vector<std::string>& command, const EnvList& env,
                    const Attachment& attachment);

    [[nodiscard]] RootedDirectory root() { return root_of(running_init()); }
    [[nodiscard]] const ImagePath& workdir() const { return process_.workdir; }
    [[nodiscard]] const std::vector<ImagePath>& mount_points() const { return mount_points_; }

private:
    const HostProcess& running_init();
    void require_launched();
    void end_processes() noexcept;

    TempPath bundle_;
    Runc runc_;
    ProcessSpec process_;
    /// The arguments that go before each command, if it runs through `graft-init`.
    std::vector<std::string> launcher_;
    std::vector<ImagePath> mount_points_;
    std::optional<ContainerProcess> init_;
};

/// Clears what runc keeps of the idle containers of killed processes, such as their cgroups. Those
/// from before a restart can be told only by having the store to oneself.
void clear_abandoned_bundles(const fs::path& home, bool is_alone);

}  // namespace graft
