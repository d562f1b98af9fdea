#include "build/layer_budget.hpp"

#include <bit>

namespace graft {
namespace {

std::size_t uncut_layers_of(std::size_t stage, const PinnedRecipe& pinned) {
    const auto* image = std::get_if<Image>(&pinned.stages[stage].start);
    std::size_t count =
        image != nullptr
            ? image->layers.size()
            : uncut_layers_of(std::get<std::size_t>(pinned.stages[stage].start), pinned);
    for (const PinnedStep& step : pinned.stages[stage].steps) {
        count += step.count_layers();
    }
    return count;
}

}  // namespace

LayerBudget::LayerBudget(const PinnedRecipe& pinned) : pinned_(&pinned) {
    const std::size_t base = pinned.base().layers.size();
    std::size_t most = uncut_layers_of(pinned.stages.size() - 1, pinned);
    if (most > kMaxLayers) {
        throw Error::bad_input(
            "the image would have {} layers ({} in the base, and {} from steps), "
            "and Docker cannot pull more than {}",
            most, base, most - base, kMaxLayers)
            .with_hint(
                "use fewer steps (one 'wheel' step takes many wheels), or a base with fewer layers");
    }
    if (pinned.rules == BuildRules::First) {
        total_ = (kMaxLayers - most) / 2;
        return;
    }
    for (std::size_t stage = 0; stage < pinned.stages.size(); ++stage) {
        most = std::clamp(uncut_layers_of(stage, pinned), most, kMaxLayers);
    }
    // The number is rounded, so that one more step seldom changes the cache keys of the others.
    total_ = std::bit_floor((kMaxLayers - most) / 2);
}

std::size_t LayerBudget::left_for(std::size_t stage, const StageResult& start) const {
    if (pinned_->rules == BuildRules::First && stage + 1 != pinned_->stages.size()) {
        return 0;
    }
    std::map<const PinnedStep*, std::size_t> made;
    std::size_t used = 0;
    for (const StageEntry& entry : start.entries) {
        used += entry.layer && ++made[entry.step] > entry.step->count_layers() ? 1U : 0U;
    }
    return total_ - std::min(used, total_);
}

}  // namespace graft
