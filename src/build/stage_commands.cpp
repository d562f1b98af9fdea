#include "build/stage_commands.hpp"

#include <fmt/core.h>

#include "store/intake.hpp"
#include "store/lazy/lazy_source.hpp"
#include "store/new_layer.hpp"

namespace graft {
namespace {

bool is_empty(const LayerMembers& members) {
    bool empty = true;
    members([&](std::string_view /*name*/, const Entry& /*entry*/, const Content* /*content*/) {
        empty = false;
    });
    return empty;
}

/// Spells out the shared indexes from which a container of these layers would be served.
std::string trusted_indexes_of(const std::vector<Layer>& layers, const TreeFormat& format,
                               Workspace& workspace) {
    std::string trusted;
    for (const Layer& layer : layers) {
        if (const auto source = source_unless_unpacked(layer, format, workspace);
            source && source->sharer) {
            trusted += fmt::format(" {} {}", layer.blob.digest.hex(), source->shared_index.hex());
        }
    }
    return trusted;
}

std::optional<Layer> run_afresh(const StageCommand& command, const MountInputs& mounts,
                                const StageResult& stage, const StageOptions& options,
                                Workspace& workspace) {
    const MergedView files = command.prepare();
    const BytecodeJob* bytecode = command.bytecode;
    TempPath directory = TempPath::directory(workspace.store().scratch());
    const auto hand_over = [&](CommandRemains remains) {
        options.on_failure({.where = command.where,
                            .before = stage,
                            .remains = std::move(remains),
                            .directory = std::move(directory)});
    };
    LayerMembers members = run_in_image(
        {.step = &command.pinned->step,
         .layers = &stage.layers,
         .image = &stage.config.settings(),
         .files = files,
         .mounts = &mounts,
         .sources = Digest::of(stage.sources.str() + mounts.identity()),
         .volumes = bytecode != nullptr ? std::vector{bytecode->list()} : std::vector<Volume>(),
         .prefix = options.prefix,
         .on_failure = hand_over},
        directory.path(), *options.commands, workspace);
    ChangeSet compiled(files);
    if (bytecode != nullptr) {
        bytecode->collect(members, compiled);
        members = compiled.members();
    }
    return is_empty(members) ? std::nullopt
                             : std::optional(make_layer(members, options.trees, command.label,
                                                        workspace, options.listener)
                                                 .layer);
}

}  // namespace

CommandLayer run_or_reuse(const StageCommand& command, const StageResult& stage,
                          const StageOptions& options, Workspace& workspace) {
    const CommandOptions& commands = *options.commands;
    const MountInputs mounts = MountInputs::of(*command.pinned, options.result_of_stage);
    const Digest key =
        Digest::of(stage.lineage.str() +
                   describe_for_cache(command.pinned->step, stage.config.settings(), commands) +
                   mounts.identity() + commands.cache_scope);
    // What a command made of lazy layers is only as good as their indexes, so it is kept apart.
    const std::string trusted =
        trusted_indexes_of(concatenated(stage.layers, mounts.layers()),
                           commands.require_sandbox().tree_format(), workspace);
    const Digest own_key = trusted.empty() ? key : Digest::of(key.str() + trusted);
    const LayerCache& cache = workspace.store().layers();
    const Digest nothing = Digest::of("");
    const Digest& cached_key = cache.find(own_key) ? own_key : key;
    if (const auto known = commands.use_cache ? cache.find(cached_key) : std::nullopt;
        known && known->blob == nothing) {
        return {.key = key, .is_reused = true};
    }
    std::optional<Layer> layer =
        commands.use_cache ? reuse_layer(cached_key, options.trees, workspace) : std::nullopt;
    const bool is_reused = layer.has_value();
    if (!is_reused) {
        layer = run_afresh(command, mounts, stage, options, workspace);
        cache.save(own_key, {.blob = layer ? layer->blob.digest : nothing,
                             .diff_id = layer ? layer->diff_id : nothing});
    }
    return {.layer = std::move(layer), .key = key, .is_reused = is_reused};
}

}  // namespace graft
