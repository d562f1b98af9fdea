#pragma once

#include "checks/runner/cell_share.hpp"
#include "checks/runner/mount_sources.hpp"
#include "lazy/layer_server.hpp"
#include "runtime/container_spec.hpp"
#include "runtime/relay.hpp"

namespace graft {

struct RunSummary {
    bool has_passed = false;
    bool was_long = false;
    bool reported_times = false;
};

/// Runs one cell's commands. A process may outlive its command, but not this object.
class CheckRunner : NonMovable {
public:
    virtual ~CheckRunner() = default;

    /// Throws if the command never starts. A timeout or an interrupt ends every process of the
    /// cell, and leaves its files.
    virtual ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) = 0;

    /// Opens the file system as the cell's commands see it.
    [[nodiscard]] virtual RootedDirectory root() = 0;
    [[nodiscard]] virtual ImagePath workdir() const = 0;
    /// The path at which the commands find `RunnerRequest::tools`.
    [[nodiscard]] virtual fs::path tools() const = 0;

    /// Returns null unless some of the cell's files are served lazily.
    [[nodiscard]] virtual const LayerServer* server() const { return nullptr; }
    /// Records what the cell read, for its next run. No command can run after this.
    virtual void record_profile(const RunSummary& /*run*/) {}
};

/// What must have been fetched of the image before a cell starts.
enum class FilesAtStart : std::uint8_t {
    None,
    Profiled,  ///< What the check read last time, or all if it is a long one.
    All,
};

/// The objects that a request points to must outlive the runner.
struct RunnerRequest {
    const Check* check = nullptr;
    const ContainerSettings* container = nullptr;
    MountSources* mounts = nullptr;
    const CellShare* share = nullptr;
    /// An empty directory for the runner's own use.
    fs::path directory;
    fs::path tools;
    FilesAtStart files = FilesAtStart::None;
};

/// Several threads may call a maker at once. It throws if its kind of runner cannot run the cell.
using RunnerMaker = std::function<std::unique_ptr<CheckRunner>(const RunnerRequest&)>;

/// Gives a cell's options, variables and directory. The caller adds the devices and the mounts.
ContainerRequest request_for(const Check& cell, const ContainerSettings& container);

/// Runs each cell in a fresh container of the image. The arguments must outlive the result.
RunnerMaker in_containers(const Image& image, const Sandbox& sandbox, Workspace& workspace);
/// Chooses the id mapping that the suite's containers need without root.
IdMapping mapping_for_checks(const Suite& suite);

/// Runs cells in place, for a job that is already inside the image. `workdir` is the image's.
RunnerMaker in_this_process_tree(std::string workdir);

}  // namespace graft
