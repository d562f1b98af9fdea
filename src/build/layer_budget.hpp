#pragma once

#include "build/stage_result.hpp"

namespace graft {

/// Shares out the layers that an image has room for, to the steps that cut their files into parts.
/// Half of the room is left for images that are built on this one.
class LayerBudget {
public:
    /// Throws if the steps' layers do not fit even uncut.
    explicit LayerBudget(const PinnedRecipe& pinned);

    /// The extra layers of a stage together with those it starts from. Steps' cache keys hold this.
    [[nodiscard]] std::size_t total() const { return total_; }
    /// `start` is the result that the stage goes on from, whether it was built or restored.
    [[nodiscard]] std::size_t left_for(std::size_t stage, const StageResult& start) const;

private:
    const PinnedRecipe* pinned_;
    std::size_t total_ = 0;
};

}  // namespace graft
