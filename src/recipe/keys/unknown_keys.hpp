#pragma once

#include "recipe/mistakes.hpp"
#include "support/text/value.hpp"

namespace graft {

/// Adds every unknown key of the recipe, at any depth, and also in parts that `if` turns off.
void find_unknown_keys(const Value& recipe, Mistakes& mistakes);

}  // namespace graft
