#pragma once

#include "resolve/pinned_recipe.hpp"
#include "resolve/sources.hpp"

namespace graft {

struct BaseRequest {
    /// If set, the base must match this lock's.
    const Lock* lock = nullptr;
    std::optional<Platform> platform;
    /// graft's own files, which are never taken from a build context.
    std::vector<fs::path> own_paths;
};

/// Fills in the stages that the recipe's steps will go on, and the lock's part for them. For a
/// Dockerfile, the recipe's `base` becomes the image that its target rests on.
void pin_base(const BaseRequest& request, Sources& sources, PinnedRecipe& pinned);

}  // namespace graft
