#pragma once

#include "build/stage_result.hpp"
#include "store/workspace.hpp"

namespace graft {

/// Gives a sentence for each requirement of a Python project that is unmet in the finished image,
/// and that the base did not lack already. It names the step at fault, and no path of this host.
/// What a step with `deps: false` did is left out.
Strings find_broken_requirements(const StageResult& result, const PinnedRecipe& pinned,
                                 Workspace& workspace);

}  // namespace graft
