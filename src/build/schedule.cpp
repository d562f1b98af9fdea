#include "build/schedule.hpp"

namespace graft {
namespace {

/// Returns false if the cache lacks the step.
bool restore_step(const PinnedStep& step, const std::optional<Digest>& key,
                  const SharedCache& cache, BuildRules rules, StageResult& result) {
    if (const auto* config = std::get_if<Pinned<ConfigStep>>(&step.action)) {
        result.configure(config->step, rules);
        result.add({.created_by = "graft " + step.step().name(),
                    .before = result.lineage,
                    .after = result.lineage});
        return true;
    }
    const std::vector<StageEntry> entries =
        key ? cache.find(*key, result.lineage) : std::vector<StageEntry>();
    for (StageEntry entry : entries) {
        entry.step = &step;
        result.add(entry);
        result.sources = step.step().runs_a_command() ? result.sources : result.lineage;
    }
    return !entries.empty();
}

/// A stage is restored only if all of the one that it starts from is.
std::vector<StageTask> restore_stages(const PinnedRecipe& pinned, const StepKeys& keys,
                                      const SharedCache& cache) {
    std::vector<StageTask> tasks(pinned.stages.size());
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        const PinnedStage& stage = pinned.stages[i];
        auto& [restored, done, is_needed] = tasks[i];
        if (const auto* image = std::get_if<Image>(&stage.start)) {
            restored = StageResult::of(*image);
        } else if (const auto parent = std::get<std::size_t>(stage.start);
                   tasks[parent].first_step == pinned.stages[parent].steps.size()) {
            restored = tasks[parent].restored;
        }
        while (restored && done < stage.steps.size() &&
               restore_step(stage.steps[done], keys[i][done], cache, pinned.rules, *restored)) {
            ++done;
        }
    }
    return tasks;
}

}  // namespace

std::vector<StageTask> schedule_stages(const PinnedRecipe& pinned, const StepKeys& keys,
                                       const std::vector<SharedCache>& caches) {
    std::vector<StageTask> tasks(pinned.stages.size());
    for (const SharedCache& cache : caches) {
        for (std::size_t i = 0; StageTask & offered : restore_stages(pinned, keys, cache)) {
            if (StageTask& best = tasks[i++];
                !best.restored || offered.first_step > best.first_step) {
                best = std::move(offered);
            }
        }
    }
    tasks.back().is_needed = true;
    for (std::size_t i = tasks.size(); i-- > 0;) {
        const auto* parent = std::get_if<std::size_t>(&pinned.stages[i].start);
        if (parent != nullptr && tasks[i].is_needed && !tasks[i].restored) {
            tasks[*parent].is_needed = true;
        }
        for (const PinnedStep& step : tasks[i].steps_left_of(pinned.stages[i])) {
            step.step().for_each_stage([&](std::size_t used) { tasks[used].is_needed = true; });
        }
    }
    return tasks;
}

}  // namespace graft
