#pragma once

#include "resolve/resolve.hpp"
#include "resolve/sources.hpp"

namespace graft {

/// Fills in the stages that the recipe's steps will go on, and the lock's part for them. For a
/// Dockerfile, the recipe's `base` becomes the image that its target rests on.
void pin_base(const ResolveOptions& options, Sources& sources, PinnedRecipe& pinned);

}  // namespace graft
