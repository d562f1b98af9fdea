#pragma once

#include "build/plan.hpp"
#include "build/run/command.hpp"
#include "store/growing_layer.hpp"
#include "support/secrets/leak_search.hpp"

namespace graft {

/// An image in the making.
struct StageResult {
    std::vector<Layer> layers;
    /// The config lists only the base's layers. The new layers are in `history`.
    ImageConfig config;
    /// The edits that led from the base's config to `config`.
    std::vector<ConfigEdit> edits;
    std::vector<HistoryEntry> history;
    /// A hash of the base's files and of every step since, which keys the cache of commands.
    Digest lineage;

    static StageResult of(const Image& image);
};

struct StageOptions {
    BuildRules rules = kCurrentRules;
    const CommandOptions* commands = nullptr;
    /// All of the build's secrets, which no copied file may hold.
    const LeakSearch* secrets = nullptr;
    /// Set if new layers are to be unpacked as they are written.
    std::optional<TreeFormat> trees;
    /// Goes before each line that a command prints.
    std::string prefix;
    /// Waits for another stage, and gives that stage's layers.
    std::function<std::vector<Layer>(std::size_t)> layers_of_stage;
    /// How many extra layers the stage may make by cutting large steps into parts.
    std::size_t spare_layers = 0;
    /// An optional listener, which is told of each new layer of the final image.
    LayerListener* listener = nullptr;
};

StageResult build_stage(StageResult start, const PlannedSteps& steps, const StageOptions& options,
                        Workspace& workspace);

}  // namespace graft
