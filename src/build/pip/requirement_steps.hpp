#pragma once

#include "build/step_planning.hpp"

namespace graft {

struct RequirementJob {
    const Requirements* wanted = nullptr;
    const PinnedRequirements* pinned = nullptr;
    const InstallSettings* install = nullptr;
    /// The projects that a `wheel` step has just installed, whose requirements are wanted.
    Strings own_projects;
    /// Whether the store keeps the small wheels too, so that the next build fetches nothing.
    bool keeps_all_wheels = false;
};

/// Plans the installation of the locked wheels, or else the work of choosing them first. Both give
/// the same layers.
PlannedStep plan_requirements(const RequirementJob& job, Workspace& workspace);

}  // namespace graft
