#pragma once

#include <map>
#include <mutex>
#include <string>

#include "build/plan.hpp"

// How each kind of step is planned. The results refer to their arguments.
namespace graft {

/// Gives artifacts as files. A URL that several steps use is downloaded once. Safe to use from
/// several threads.
class ArtifactFiles {
public:
    explicit ArtifactFiles(Workspace& workspace) : workspace_(&workspace) {}

    Download obtain(const Artifact& artifact);

private:
    struct Attempt {
        std::mutex mutex;
        std::optional<Download> download;
        std::optional<Error> failure;
    };

    Attempt& attempt_for(const Url& url);

    Workspace* workspace_;
    std::mutex mutex_;
    std::map<std::string, Attempt> attempts_;
};

PlannedStep plan_wheel(const WheelStep& step, const std::vector<Artifact>& artifacts,
                       ArtifactFiles& files, Workspace& workspace);
PlannedStep plan_uninstall(const UninstallStep& step, Workspace& workspace);

PlannedStep plan_git(const GitStep& step, const PinnedCommit& pinned, BuildRules rules,
                     Workspace& workspace);
PlannedStep plan_copy(const CopyStep& step, const PinnedTree& pinned);
PlannedStep plan_unpack(const UnpackStep& step, const std::vector<Artifact>& artifacts,
                        ArtifactFiles& files, Workspace& workspace);
PlannedStep plan_symlink(const SymlinkStep& step);
PlannedStep plan_remove(const RemoveStep& step);

/// `from_context` is null if it copies from a stage.
PlannedStep plan_add(const AddStep& step, const std::vector<CopySource>* from_context,
                     Workspace& workspace);
PlannedStep plan_directory(const DirectoryStep& step);

}  // namespace graft
