#pragma once

#include "build/build.hpp"

namespace graft {

/// Builds an image and gives it each of the names, with no checks and no rules for tags.
Digest build_and_name(const PinnedRecipe& pinned, const std::vector<Location>& names,
                      BuildOptions build, Workspace& workspace);

}  // namespace graft
