#pragma once

#include "checks/runner/mount_sources.hpp"
#include "runtime/relay.hpp"
#include "runtime/rooted_directory.hpp"
#include "runtime/sandbox.hpp"

namespace graft {

/// Where one cell's commands run. A process may outlive its command, but not this object.
class CheckRunner : NonMovable {
public:
    virtual ~CheckRunner() = default;

    /// Throws if the command never starts. A timeout or an interrupt ends every process of the
    /// cell, and leaves its files.
    virtual ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) = 0;

    /// Its files as its commands see them.
    [[nodiscard]] virtual RootedDirectory root() = 0;
    [[nodiscard]] virtual ImagePath workdir() const = 0;
    /// Where its commands find `RunnerRequest::tools`.
    [[nodiscard]] virtual fs::path tools() const = 0;
};

/// All of it must outlive the site.
struct RunnerRequest {
    const Check* check = nullptr;
    const ContainerSettings* container = nullptr;
    MountSources* mounts = nullptr;
    /// An empty directory for the site's own use.
    fs::path directory;
    fs::path tools;
};

/// Throws if the cell cannot be run there.
using RunnerMaker = std::function<std::unique_ptr<CheckRunner>(const RunnerRequest&)>;

/// A fresh container for each cell, as the image's user and with its environment. The result refers
/// to the arguments.
RunnerMaker in_containers(const Image& image, const Sandbox& sandbox, Workspace& workspace);
/// The id mapping that those need, without root.
IdMapping mapping_for_checks(const Suite& suite);

/// Right here, for a job that is already inside the image, whose working directory is `workdir`.
RunnerMaker in_this_process_tree(std::string workdir);

}  // namespace graft
