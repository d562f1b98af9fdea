#pragma once

#include "publish/prune/plan.hpp"

namespace graft {

/// Removes the plan's tags and then its manifests, sparing what has been tagged since.
void carry_out(const PrunePlan& plan, const RepositoryName& name, DockerHub* hub,
               Workspace& workspace);

}  // namespace graft
