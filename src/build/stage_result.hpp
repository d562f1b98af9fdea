#pragma once

#include "resolve/pinned_recipe.hpp"

namespace graft {

/// One line of a new image's history.
struct StageEntry {
    std::string created_by;
    std::optional<Layer> layer;
    /// The key of the step that gave the line, if a shared cache can keep that step.
    std::optional<Digest> key;
    /// The stage's lineage before and after this line.
    Digest before;
    Digest after;
    const PinnedStep* step = nullptr;
};

/// An image in the making.
struct StageResult {
    std::vector<Layer> layers;
    /// The config lists only the base's layers. The new layers are in `entries`.
    ImageConfig config;
    /// The edits that led from the base's config to `config`.
    std::vector<ConfigEdit> edits;
    std::vector<StageEntry> entries;
    /// A hash of the base's files and of every step since, which keys the cache of commands.
    Digest lineage;
    /// The lineage as it was when files last came from elsewhere than a command.
    Digest sources;
    /// The wheels that pip chose for each step.
    std::map<const PinnedStep*, LockedWheels> chosen;

    static StageResult of(const Image& image);

    void configure(const ConfigStep& step, BuildRules rules);
    /// Appends a line with its layer, and moves the lineage on.
    void add(const StageEntry& entry);
    [[nodiscard]] std::vector<HistoryEntry> history() const;
};

}  // namespace graft
