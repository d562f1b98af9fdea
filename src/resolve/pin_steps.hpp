#pragma once

#include "layers/change/host_tree.hpp"
#include "resolve/pinned_recipe.hpp"
#include "resolve/sources.hpp"

namespace graft {

/// `own_paths` change with every run, so they are never taken as sources.
PinnedStep pin_step(const Step& step, const std::vector<fs::path>& own_paths, Sources& sources);

LockedStep lock_of(const PinnedStep& pinned);

}  // namespace graft
