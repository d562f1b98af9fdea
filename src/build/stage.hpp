#pragma once

#include "build/plan.hpp"
#include "build/run/failed_command.hpp"
#include "build/stage_result.hpp"
#include "store/growing_layer.hpp"
#include "support/secrets/leak_search.hpp"

namespace graft {

struct StageOptions {
    /// The recipe that the stage is part of.
    const PinnedRecipe* pinned = nullptr;
    BuildRules rules = kCurrentRules;
    const CommandOptions* commands = nullptr;
    /// All of the build's secrets, which no copied file may hold.
    const LeakSearch* secrets = nullptr;
    /// Set if new layers are to be unpacked as they are written.
    std::optional<TreeFormat> trees;
    /// Goes before each line about a step, and each that a command prints.
    std::string prefix;
    /// Waits for another stage.
    std::function<const StageResult&(std::size_t)> result_of_stage;
    /// How many extra layers the stage may make by cutting large steps into parts.
    std::size_t spare_layers = 0;
    /// As in `ChoiceContext`.
    bool is_editing = false;
    /// An optional listener, which is told of each new layer of the final image.
    LayerListener* listener = nullptr;
    /// Is given what a failed command leaves, without its `base`.
    std::function<void(FailedCommand)> on_failure;
};

StageResult build_stage(StageResult start, std::span<const Awaited<PlannedStep>> steps,
                        const StageOptions& options, Workspace& workspace);

}  // namespace graft
