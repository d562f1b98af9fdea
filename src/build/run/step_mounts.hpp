#pragma once

#include <deque>

#include "build/run/agent_proxy.hpp"
#include "build/run/cache_directory.hpp"
#include "build/run/command.hpp"
#include "runtime/root_filesystem.hpp"

namespace graft {

/// All that one command mounts, but for its secrets. The volumes last as long as this object.
class StepMounts : NonMovable {
public:
    /// `directory` is made if it is needed.
    StepMounts(const CommandRun& run, fs::path directory, const CommandOptions& options,
               Workspace& workspace);

    [[nodiscard]] const std::vector<Volume>& volumes() const { return volumes_; }
    /// The variables that tell the command of its mounts.
    [[nodiscard]] const EnvList& variables() const { return variables_; }
    /// Throws if the command was denied any file of a mounted stage.
    void require_all_files_read() const;

private:
    fs::path fresh_directory();
    /// Gives a path of the host that has the input's files, and whose changes are thrown away.
    fs::path place(const MountInputs::Input& input, const ImagePath& source);
    void mount_caches(const CommandRun& run);
    void mount_agent(const SshMount& mount, const fs::path& agent);
    void mount_script(const InlineFile& script);

    fs::path directory_;
    const CommandOptions* options_;
    Workspace* workspace_;
    std::size_t directories_ = 0;
    std::vector<Volume> volumes_;
    EnvList variables_;
    std::vector<std::unique_ptr<RootFilesystem>> stages_;
    std::deque<CacheDirectory> caches_;
    std::deque<AgentProxy> agents_;
};

}  // namespace graft
