#pragma once

#include "build/build.hpp"
#include "build/schedule.hpp"

namespace graft {

/// Indexes, unpacks and delivers the images that the stages start from, each as far as it is
/// needed. It calls `start_steps` once, as soon as the steps have all that they need: with shared
/// indexes, before any layer is read.
///
/// Returns false if reading a layer then showed that its shared index was wrong.
bool prepare_images(const PinnedRecipe& pinned, const std::vector<StageTask>& tasks,
                    const BuildOptions& options, const std::function<void()>& start_steps,
                    Workspace& workspace);

}  // namespace graft
