#pragma once

#include "build/build.hpp"

namespace graft {

/// Indexes, unpacks and delivers the images that the stages start from, each as far as it is
/// needed.
void prepare_images(const PinnedRecipe& pinned, const BuildOptions& options, Workspace& workspace);

}  // namespace graft
