#include "resolve/pinned_recipe.hpp"

#include <algorithm>

namespace graft {

Step PinnedStep::step() const {
    return {
        .where = where,
        .action = std::visit([](const auto& pinned) { return Step::Action(pinned.step); }, action),
        .instruction = instruction,
        .accepts_unmet = accepts_unmet,
        .title = title};
}

const PinnedRequirements* PinnedStep::requirements() const {
    if (const auto* pip = std::get_if<Pinned<PipStep>>(&action)) {
        return &pip->source;
    }
    const auto* wheel = std::get_if<Pinned<WheelStep>>(&action);
    return wheel != nullptr && wheel->source.needs ? &*wheel->source.needs : nullptr;
}

bool PinnedStep::is_open() const {
    return requirements() != nullptr && !requirements()->locked.wheels;
}

std::size_t PinnedStep::count_layers() const {
    const auto* git = std::get_if<Pinned<GitStep>>(&action);
    return step().count_layers() + (git != nullptr && !git->source.edits.touched.empty() ? 1 : 0);
}

std::span<const Artifact> PinnedStep::artifacts() const {
    const auto artifacts_of =
        []<typename Kind>(const Pinned<Kind>& pinned) -> std::span<const Artifact> {
        if constexpr (std::derived_from<typename Kind::Source, PinnedArtifacts>) {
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

bool PinnedRecipe::is_part_of_result(std::size_t stage) const {
    std::size_t reached = stages.size() - 1;
    while (reached > stage && std::holds_alternative<std::size_t>(stages[reached].start)) {
        reached = std::get<std::size_t>(stages[reached].start);
    }
    return reached == stage;
}

bool PinnedRecipe::runs_commands() const {
    return std::ranges::any_of(stages, &PinnedStage::runs_commands);
}

}  // namespace graft
