#pragma once

#include "build/plan.hpp"
#include "build/run/command.hpp"
#include "store/growing_layer.hpp"
#include "support/secrets/leak_search.hpp"

namespace graft {

/// An image in the making.
struct StageResult {
    std::vector<Layer> layers;
    /// It lists only the base's layers. The others are in `history`.
    ImageConfig config;
    /// Those that led from the base's config to this one.
    std::vector<ConfigEdit> edits;
    std::vector<HistoryEntry> history;
    /// Stands for the base's files and all that was done since. It keys the cache of commands.
    Digest lineage;

    static StageResult of(const Image& image);
};

struct StageOptions {
    BuildRules rules = kCurrentRules;
    const CommandOptions* commands = nullptr;
    /// All of the build's, which no copied file may hold.
    const LeakSearch* secrets = nullptr;
    /// Set if new layers are to be unpacked as they are written.
    std::optional<TreeFormat> trees;
    /// Goes before each line that a command prints.
    std::string prefix;
    /// Waits for another stage.
    std::function<std::vector<Layer>(std::size_t)> layers_of_stage;
    /// How many more layers than one a step there may be, in all.
    std::size_t spare_layers = 0;
    /// If set, it is told of the new layers that the image will have.
    LayerListener* listener = nullptr;
};

StageResult build_stage(StageResult start, const PlannedSteps& steps, const StageOptions& options,
                        Workspace& workspace);

}  // namespace graft
