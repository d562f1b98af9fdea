#include "build/stage.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>

#include "build/file_dates.hpp"
#include "build/python_changes.hpp"
#include "build/run/bytecode.hpp"
#include "layers/change/layer_parts.hpp"
#include "layers/change/layer_writer.hpp"
#include "store/image_files.hpp"
#include "store/intake.hpp"
#include "store/lazy/lazy_source.hpp"
#include "store/new_layer.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// Changing this limit changes the digest of every image with a very large wheel or archive.
constexpr std::size_t kMostPartsOfAStep = 12;

/// Writing a layer keeps two cores busy. More layers at once would only delay the first upload.
std::size_t parallel_layers() {
    return std::clamp<std::size_t>(cpu_count() / 2, 1, 4);
}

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

std::uint64_t size_of(const LayerMembers& members) {
    std::uint64_t size = 0;
    members([&](std::string_view /*name*/, const Entry& entry, const Content* /*content*/) {
        size += entry.size;
    });
    return size;
}

/// The largest part starts first, since its upload would otherwise end last.
std::vector<std::size_t> largest_first(const std::vector<LayerMembers>& parts) {
    const std::vector<std::uint64_t> sizes = transformed(parts, size_of);
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](std::size_t i) { return std::pair(sizes[i], i); });
    return order;
}

/// A step's changes are known without reading any content, so later steps go on while its layers
/// are being written. Only a command has to wait for them.
class StageBuilder : NonMovable {
public:
    StageBuilder(StageResult start, const StageOptions& options, Workspace& workspace)
        : result_(std::move(start)),
          options_(&options),
          workspace_(&workspace),
          files_({}, workspace),
          dates_(result_.config),
          spare_layers_(options.spare_layers) {}

    void apply(const PlannedStep& step, const CommandWork& command) {
        await_pending();
        in_context(step.where, [&] { run(*command.pinned, step.summary, step.key, nullptr); });
    }

    void apply(const PlannedStep& step, const ConfigStep& config) {
        pending_.push_back({.step = &step});
        result_.configure(config, options_->rules);
    }

    void apply(const PlannedStep& step, const FileWork& work) {
        Pending& pending = pending_.emplace_back(Pending{.step = &step});
        StepEffects effects = in_context(step.where, [&] { return change_files(work, pending); });
        start_writing(work, pending);
        if (effects.python) {
            pythons_.note(*effects.python, effects.wheels);
        }
        if (effects.compiler) {
            const BytecodeJob job(*effects.compiler, *pending.changes,
                                  workspace_->store().scratch());
            await_pending();
            in_context(step.where,
                       [&] { run({.step = job.step()}, job.step().text, std::nullopt, &job); });
        }
    }

    StageResult finish() && {
        if (first_view_ && !pythons_.empty()) {
            pythons_.warn_of_unmet_requirements(*first_view_, view(), workspace_->reporter());
            if (options_->rules > BuildRules::First) {
                pythons_.require_wheels_found(view(), result_.config.settings());
            }
        }
        await_pending();
        if (options_->trees) {
            dates_.await();  // the image is about to be run
        }
        return std::move(result_);
    }

private:
    struct Pending {
        const PlannedStep* step = nullptr;
        std::unique_ptr<ChangeSet> changes;
        std::vector<std::optional<Layer>> layers;

        [[nodiscard]] std::string summary(std::size_t part) const {
            return layers.size() == 1
                       ? step->summary
                       : fmt::format("{} (part {} of {})", step->summary, part + 1, layers.size());
        }
    };

    /// No index is loaded until a step asks.
    MergedView view() {
        for (const Pending& pending : std::views::reverse(pending_)) {
            if (pending.changes) {
                return pending.changes->view();
            }
        }
        files_.extend(result_.layers);
        if (!first_view_) {
            first_view_ = files_.view();
        }
        return files_.view();
    }

    StepEffects change_files(const FileWork& work, Pending& pending) {
        pending.changes = std::make_unique<ChangeSet>(view());
        ChangeSet* changes = pending.changes.get();
        StepEffects effects = work.apply(
            {.config = &result_.config,
             .changes = changes,
             .rules = options_->rules,
             .layers_of_stage =
                 [this](std::size_t other) { return options_->result_of_stage(other).layers; },
             .finished = &files_,
             .trees = options_->trees});
        if (options_->rules > BuildRules::First) {
            dates_.apply(*changes, files_.view(), work.destination);
        }
        if (!changes->collisions().empty()) {
            workspace_->reporter().warn(
                "one step gives a path two contents, and the later one holds: {}",
                list_briefly(changes->collisions()));
        }
        malloc_trim(0);  // the step's own lists leave holes that writing its layers cannot reuse
        return effects;
    }

    void start_writing(const FileWork& work, Pending& pending) {
        if (pending.changes->empty()) {
            return;
        }
        const std::vector<LayerMembers> parts =
            cut_into_parts(pending.changes->members(),
                           work.may_be_cut ? std::min(1 + spare_layers_, kMostPartsOfAStep) : 1);
        spare_layers_ -= parts.size() - 1;
        pending.layers.resize(parts.size());
        for (const std::size_t part : largest_first(parts)) {
            writers_.add([this, &work, &pending, part, members = parts[part]] {
                const Layer layer = in_context(pending.step->where, [&] {
                    if (work.may_hold_secrets) {
                        require_no_secret_in(
                            members, *options_->secrets,
                            "leave that file out, with 'exclude' or .dockerignore");
                    }
                    return make_layer(members, tree_for(members), pending.summary(part),
                                      *workspace_, options_->listener);
                });
                pending.layers[part] = layer;
                announce(layer);
            });
        }
    }

    /// A large layer is served from its blob, which spares writing its files out.
    [[nodiscard]] std::optional<TreeFormat> tree_for(const LayerMembers& members) const {
        constexpr std::uint64_t kWorthServing = 4 * kSmallestLazyBlob;
        return options_->trees && can_serve_layers(*workspace_) && size_of(members) >= kWorthServing
                   ? std::nullopt
                   : options_->trees;
    }

    void await_pending() {
        writers_.wait();
        for (const Pending& each : std::exchange(pending_, {})) {
            if (each.layers.empty()) {
                record(each.step->summary, each.step->key, std::nullopt, result_.lineage);
            }
            for (std::size_t part = 0; part < each.layers.size(); ++part) {
                record(each.summary(part), each.step->key, each.layers[part], result_.lineage);
                result_.sources = result_.lineage;
            }
        }
    }

    void announce(const Layer& layer) const {
        if (options_->listener != nullptr) {
            options_->listener->made(layer);
        }
    }

    /// `cause` is the lineage with all else that the step depended on.
    void record(const std::string& summary, const std::optional<Digest>& step_key,
                const std::optional<Layer>& layer, const Digest& cause) {
        result_.add({.created_by = "graft " + summary,
                     .layer = layer,
                     .key = step_key,
                     .before = result_.lineage,
                     .after = layer ? Digest::of(cause.str() + layer->diff_id.str()) : cause});
    }

    void run(const Pinned<RunStep>& command, const std::string& summary,
             const std::optional<Digest>& step_key, const BytecodeJob* bytecode) {
        constexpr std::size_t kLongestLabel = 100;
        const std::string label =
            summary.size() <= kLongestLabel
                ? summary
                : summary.substr(0, summary.rfind(' ', kLongestLabel)) + " ...";
        const CommandOptions& commands = *options_->commands;
        const MountInputs mounts = MountInputs::of(command, options_->result_of_stage);
        const Digest key =
            Digest::of(result_.lineage.str() +
                       describe_for_cache(command.step, result_.config.settings(), commands) +
                       mounts.identity());
        // What a command made of lazy layers is only as good as their indexes, so it is kept apart.
        const std::string trusted =
            trusted_indexes_of(concatenated(result_.layers, mounts.layers()),
                               commands.require_sandbox().tree_format(), *workspace_);
        const Digest own_key = trusted.empty() ? key : Digest::of(key.str() + trusted);
        const LayerCache& cache = workspace_->store().layers();
        const Digest nothing = Digest::of("");
        const Digest& cached_key = cache.find(own_key) ? own_key : key;
        if (const auto known = commands.use_cache ? cache.find(cached_key) : std::nullopt;
            known && known->blob == nothing) {
            workspace_->reporter().note("reused, with no changes: " + label);
            record(summary, step_key, std::nullopt, key);
            return;
        }
        std::optional<Layer> layer =
            commands.use_cache ? reuse_layer(cached_key, options_->trees, label, *workspace_)
                               : std::nullopt;
        if (!layer) {
            layer = run_afresh(command.step, mounts, label, bytecode);
            cache.save(own_key, {.blob = layer ? layer->blob.digest : nothing,
                                 .diff_id = layer ? layer->diff_id : nothing});
        }
        if (layer) {
            announce(*layer);
        }
        record(summary, step_key, layer, key);
    }

    std::optional<Layer> run_afresh(const RunStep& step, const MountInputs& mounts,
                                    const std::string& label, const BytecodeJob* bytecode) {
        workspace_->reporter().note(options_->prefix + label);
        dates_.await();
        const TempPath directory = TempPath::directory(workspace_->store().scratch());
        LayerMembers members = run_in_image(
            {.step = &step,
             .layers = &result_.layers,
             .image = &result_.config.settings(),
             .files = view(),
             .mounts = &mounts,
             .sources = Digest::of(result_.sources.str() + mounts.identity()),
             .volumes = bytecode != nullptr ? std::vector{bytecode->list()} : std::vector<Volume>(),
             .prefix = options_->prefix},
            directory.path(), *options_->commands, *workspace_);
        ChangeSet compiled(view());
        if (bytecode != nullptr) {
            bytecode->collect(members, compiled);
            members = compiled.members();
        }
        return is_empty(members) ? std::nullopt
                                 : std::optional(make_layer(members, options_->trees, label,
                                                            *workspace_, options_->listener));
    }

    StageResult result_;
    const StageOptions* options_;
    Workspace* workspace_;
    ImageFiles files_;
    std::optional<MergedView> first_view_;
    std::deque<Pending> pending_;
    PythonChanges pythons_;
    FileDates dates_;
    std::size_t spare_layers_;
    TaskGroup writers_{parallel_layers()};  // last: its tasks use the rest
};

}  // namespace

StageResult build_stage(StageResult start, std::span<const Awaited<PlannedStep>> steps,
                        const StageOptions& options, Workspace& workspace) {
    StageBuilder builder(std::move(start), options, workspace);
    for (const Awaited<PlannedStep>& awaited : steps) {
        const PlannedStep& step = awaited.get();
        std::visit([&](const auto& work) { builder.apply(step, work); }, step.work);
    }
    return std::move(builder).finish();
}

}  // namespace graft
