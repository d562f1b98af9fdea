#include "build/stage.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>

#include "build/file_dates.hpp"
#include "build/python_changes.hpp"
#include "build/stage_commands.hpp"
#include "build/step_log.hpp"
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
          spare_layers_(options.spare_layers),
          log_(*options.pinned, options.prefix, workspace.reporter()) {}

    /// `step` must outlive this object.
    void apply(const Awaited<PlannedStep>& step) {
        const Stopwatch watch;  // waiting for the step's downloads is part of its time
        step_ = &step.get();
        entry_ = &log_.begin(*step_->pinned, watch);
        apply_part(*step_);
        log_.end_work(*entry_);
    }

    StageResult finish() && {
        if (!pythons_.empty() && options_->rules > BuildRules::First) {
            pythons_.require_wheels_found(view(), result_.config.settings());
        }
        await_pending();
        if (options_->trees) {
            dates_.await();  // the image is about to be run
        }
        return std::move(result_);
    }

private:
    /// A part of a step whose layers may not be written yet.
    struct Pending {
        const PlannedStep* step = nullptr;
        std::string title;
        /// Set if the layer is kept in the store under what it depends on.
        std::optional<Digest> key;
        /// The files are either new, or those of a layer that was kept.
        std::unique_ptr<ChangeSet> changes;
        std::unique_ptr<ImageFiles> kept;
        std::optional<MergedView> view;
        std::vector<std::optional<Layer>> layers;

        [[nodiscard]] std::string summary(std::size_t part) const {
            return layers.size() == 1
                       ? title
                       : fmt::format("{} (part {} of {})", title, part + 1, layers.size());
        }
    };

    [[nodiscard]] const std::string& where() const { return step_->pinned->where; }

    void apply_part(const PlannedStep& part) {
        log_.describe(*entry_, part.summary);
        if (part.chosen) {
            result_.chosen[step_->pinned] = *part.chosen;
        }
        std::visit([&](const auto& work) { carry_out(work, part.summary); }, part.work);
        for (const PlannedStep& next : part.sequel) {
            apply_part(next);
        }
    }

    void carry_out(const CommandWork& command, const std::string& summary) {
        run(*command.pinned, summary, nullptr);
    }

    void carry_out(const ConfigStep& config, const std::string& summary) {
        pending_.push_back({.step = step_, .title = summary});
        result_.configure(config, options_->rules);
    }

    /// The pending layers stay pending, so that later files get the dates that they get from a
    /// lock.
    void carry_out(const ChoiceWork& choice, const std::string& /*summary*/) {
        const auto await_layers = [&] {
            writers_.wait();
            std::vector<Layer> layers = result_.layers;
            for (const Pending& each : pending_) {
                append(layers,
                       transformed(each.layers, [](const auto& layer) { return layer.value(); }));
            }
            return layers;
        };
        apply_part(late_plans_.emplace_back(in_context(where(), [&] {
            return choice.plan({.files = view(),
                                .config = &result_.config,
                                .rules = options_->rules,
                                .commands = options_->commands,
                                .is_editing = options_->is_editing,
                                .identity_of_files = [this] { return identity_of_files(); },
                                .await_layers = await_layers});
        })));
    }

    void carry_out(const FileWork& work, const std::string& summary) {
        const MergedView lower = view();
        const auto key = work.identity.empty()
                             ? std::nullopt
                             : std::optional(Digest::of(identity_of_files() + work.identity));
        Pending& pending =
            pending_.emplace_back(Pending{.step = step_, .title = summary, .key = key});
        if (reuse(lower, pending)) {
            return;
        }
        pending.changes = std::make_unique<ChangeSet>(lower);
        pending.view = pending.changes->view();
        const StepEffects effects =
            in_context(where(), [&] { return change_files(work, *pending.changes); });
        start_writing(work, pending);
        if (effects.python) {
            pythons_.note(*effects.python, effects.wheels);
        }
        if (effects.compiler) {
            const BytecodeJob job(*effects.compiler, *pending.changes,
                                  workspace_->store().scratch());
            run({.step = job.step()}, job.step().text, &job);
        }
    }

    /// No index is loaded until a step asks.
    MergedView view() {
        for (const Pending& pending : std::views::reverse(pending_)) {
            if (pending.view) {
                return *pending.view;
            }
        }
        files_.extend(result_.layers);
        return files_.view();
    }

    /// Spells out all that `view` shows. The indexes count, since a shared one may be wrong.
    [[nodiscard]] std::string identity_of_files() const {
        std::string identity =
            result_.lineage.str() + workspace_->store().indexes().fingerprint(result_.layers).str();
        for (const Pending& each : pending_) {
            if (each.view) {
                identity +=
                    (each.key ? *each.key : outline_layer(each.changes->members()).key).str();
            }
        }
        return identity;
    }

    bool reuse(const MergedView& lower, Pending& pending) {
        const auto layer = pending.key && options_->commands->use_cache
                               ? reuse_layer(*pending.key, options_->trees, *workspace_)
                               : std::nullopt;
        if (layer) {
            pending.kept = std::make_unique<ImageFiles>(std::vector{*layer}, *workspace_);
            pending.view = lower.with(pending.kept->files_of(0));
            pending.layers = {layer};
            log_.count(*entry_, layer->blob.size, true);
            dates_.note_dated(pending.kept->files_of(0));
            announce(*layer);
        }
        return layer.has_value();
    }

    StepEffects change_files(const FileWork& work, ChangeSet& changes) {
        StepEffects effects = work.apply(
            {.config = &result_.config,
             .changes = &changes,
             .rules = options_->rules,
             .layers_of_stage =
                 [this](std::size_t other) { return options_->result_of_stage(other).layers; },
             .finished = &files_,
             .trees = options_->trees});
        if (options_->rules > BuildRules::First) {
            dates_.apply(changes, files_.view(), work.destination);
        }
        if (!changes.collisions().empty()) {
            workspace_->reporter().warn(
                "one step gives a path two contents, and the later one holds: {}",
                list_briefly(changes.collisions()));
        }
        malloc_trim(0);  // the step's own lists leave holes that writing its layers cannot reuse
        return effects;
    }

    void start_writing(const FileWork& work, Pending& pending) {
        if (pending.changes->empty()) {
            return;
        }
        const LayerMembers whole = pending.changes->members();
        const std::size_t limit =
            work.cutting == Cutting::None ? 1 : std::min(1 + spare_layers_, kMostPartsOfAStep);
        const std::vector<LayerMembers> parts = work.cutting == Cutting::ForEdits
                                                    ? cut_for_edits(whole, limit)
                                                    : cut_into_parts(whole, limit);
        spare_layers_ -= parts.size() - 1;
        pending.layers.resize(parts.size());
        for (const std::size_t part : largest_first(parts)) {
            log_.add_work(*entry_);
            writers_.add([this, &work, &pending, part, members = parts[part], entry = entry_] {
                const auto [layer, is_reused] = in_context(pending.step->pinned->where, [&] {
                    if (work.may_hold_secrets) {
                        require_no_secret_in(
                            members, *options_->secrets,
                            "leave that file out, with 'exclude' or .dockerignore");
                    }
                    return make_layer(members, tree_for(members), StepLog::label_of(*entry),
                                      *workspace_, options_->listener);
                });
                if (pending.key) {
                    workspace_->store().layers().save(
                        *pending.key, {.blob = layer.blob.digest, .diff_id = layer.diff_id});
                }
                pending.layers[part] = layer;
                log_.count(*entry, layer.blob.size, is_reused);
                log_.end_work(*entry);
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
                record(*each.step, each.title, std::nullopt, result_.lineage);
            }
            for (std::size_t part = 0; part < each.layers.size(); ++part) {
                record(*each.step, each.summary(part), each.layers[part], result_.lineage);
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
    void record(const PlannedStep& step, const std::string& summary,
                const std::optional<Layer>& layer, const Digest& cause) {
        result_.add({.created_by = "graft " + summary,
                     .layer = layer,
                     .key = step.key,
                     .before = result_.lineage,
                     .after = layer ? Digest::of(cause.str() + layer->diff_id.str()) : cause,
                     .step = step.pinned});
    }

    void run(const Pinned<RunStep>& command, const std::string& summary,
             const BytecodeJob* bytecode) {
        await_pending();
        const auto prepare = [&] {
            log_.announce(*entry_, summary);
            dates_.await();
            return view();
        };
        const auto [layer, key, is_reused] = in_context(where(), [&] {
            return run_or_reuse({.pinned = &command,
                                 .where = where(),
                                 .label = StepLog::label_of(*entry_),
                                 .bytecode = bytecode,
                                 .prepare = prepare},
                                result_, *options_, *workspace_);
        });
        if (layer) {
            announce(*layer);
        }
        log_.count(*entry_, layer ? layer->blob.size : 0, is_reused);
        record(*step_, summary, layer, key);
    }

    StageResult result_;
    const StageOptions* options_;
    Workspace* workspace_;
    ImageFiles files_;
    /// The step that is being applied.
    const PlannedStep* step_ = nullptr;
    StepLog::Entry* entry_ = nullptr;
    std::deque<PlannedStep> late_plans_;
    std::deque<Pending> pending_;
    PythonChanges pythons_;
    FileDates dates_;
    std::size_t spare_layers_;
    StepLog log_;
    TaskGroup writers_{parallel_layers()};  // last: its tasks use the rest
};

}  // namespace

StageResult build_stage(StageResult start, std::span<const Awaited<PlannedStep>> steps,
                        const StageOptions& options, Workspace& workspace) {
    StageBuilder builder(std::move(start), options, workspace);
    for (const Awaited<PlannedStep>& awaited : steps) {
        builder.apply(awaited);
    }
    return std::move(builder).finish();
}

}  // namespace graft
