#pragma once

#include "resolve/pinned_recipe.hpp"
#include "resolve/sources.hpp"

namespace graft {

/// Reads the requirement files, and takes the wheels from the lock if there is one. A lock that
/// was made without `deps: true` gives none.
PinnedRequirements pin_requirements(const Requirements& wanted, Sources& sources);

}  // namespace graft
