#pragma once

#include "build/cache/shared_cache.hpp"
#include "build/cache/step_keys.hpp"

namespace graft {

/// What is left to do of one stage.
struct StageTask {
    /// If set, the stage goes on from this result of a shared cache, and not from its own start.
    std::optional<StageResult> restored;
    /// The steps before this one are in `restored`.
    std::size_t first_step = 0;
    /// False if only restored steps have used the stage.
    bool is_needed = false;

    [[nodiscard]] std::span<const PinnedStep> steps_left_of(const PinnedStage& stage) const {
        return std::span(stage.steps).subspan(is_needed ? first_step : stage.steps.size());
    }
};

/// Gives a task for each stage, which goes on from the cache that gets furthest in it.
std::vector<StageTask> schedule_stages(const PinnedRecipe& pinned, const StepKeys& keys,
                                       const std::vector<SharedCache>& caches);

}  // namespace graft
