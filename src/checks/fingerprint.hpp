#pragma once

#include "recipe/recipe.hpp"

namespace graft {

/// Changes whenever a recipe's checks might judge one image differently.
Digest fingerprint_checks(const Recipe& recipe);

}  // namespace graft
