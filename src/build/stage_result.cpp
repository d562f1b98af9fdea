#include "build/stage_result.hpp"

#include "support/vectors.hpp"

namespace graft {

StageResult StageResult::of(const Image& image) {
    std::string files = image.config.platform().str();
    for (const Layer& layer : image.layers) {
        files += layer.diff_id.str();
    }
    return {.layers = image.layers,
            .config = image.config,
            .lineage = Digest::of(files),
            .sources = Digest::of(files)};
}

void StageResult::configure(const ConfigStep& step, BuildRules rules) {
    ConfigEdit& edit = edits.emplace_back(step.edit);
    if (step.extends_env && rules > BuildRules::First && !edit.env.empty()) {
        edit.env = extend_env(config.settings().env, edit.env);
    }
    config = config.edited(edit);
}

void StageResult::add(const StageEntry& entry) {
    entries.push_back(entry);
    lineage = entry.after;
    if (entry.layer) {
        layers.push_back(*entry.layer);
    }
}

std::vector<HistoryEntry> StageResult::history() const {
    return transformed(entries, [](const StageEntry& entry) {
        return HistoryEntry{
            .created_by = entry.created_by,
            .diff_id = entry.layer ? std::optional(entry.layer->diff_id) : std::nullopt};
    });
}

}  // namespace graft
