#pragma once

#include <map>
#include <mutex>
#include <string>

#include "build/plan.hpp"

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

struct PlanContext {
    BuildRules rules;
    ArtifactFiles* files;
    Workspace* workspace;
};

/// Picks the planner for the step's kind. The result refers to `pinned` and to the workspace.
PlannedStep plan_step(const PinnedStep& pinned, const PlanContext& planning);

// The short planners are beside `plan_step`, and these have files of their own.
PlannedStep plan_kind(const Pinned<WheelStep>& pinned, const PlanContext& planning);
PlannedStep plan_kind(const Pinned<PipStep>& pinned, const PlanContext& planning);
PlannedStep plan_kind(const Pinned<UninstallStep>& pinned, const PlanContext& planning);
PlannedStep plan_kind(const Pinned<GitStep>& pinned, const PlanContext& planning);
PlannedStep plan_kind(const Pinned<AddStep>& pinned, const PlanContext& planning);

}  // namespace graft
