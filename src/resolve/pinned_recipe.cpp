#include "resolve/pinned_recipe.hpp"

#include <algorithm>

namespace graft {

Step PinnedStep::step() const {
    return {
        .where = where,
        .action = std::visit([](const auto& pinned) { return Step::Action(pinned.step); }, action),
        .instruction = instruction};
}

std::span<const Artifact> PinnedStep::artifacts() const {
    const auto artifacts_of =
        []<typename Kind>(const Pinned<Kind>& pinned) -> std::span<const Artifact> {
        if constexpr (std::same_as<typename Kind::Source, PinnedArtifacts>) {
            return pinned.source.artifacts;
        }
        return {};
    };
    return std::visit(artifacts_of, action);
}

bool PinnedStage::runs_commands() const {
    return std::ranges::any_of(steps,
                               [](const PinnedStep& each) { return each.step().runs_a_command(); });
}

std::size_t PinnedRecipe::root_of(std::size_t stage) const {
    const auto* parent = std::get_if<std::size_t>(&stages[stage].start);
    return parent != nullptr ? root_of(*parent) : stage;
}

bool PinnedRecipe::runs_commands() const {
    return std::ranges::any_of(stages, &PinnedStage::runs_commands);
}

}  // namespace graft
