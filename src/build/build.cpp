#include "build/build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "build/plan.hpp"
#include "build/record.hpp"
#include "layers/python/unmet.hpp"
#include "store/image_files.hpp"
#include "store/intake.hpp"
#include "store/shared_indexes.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

/// Each has several threads and buffers of its own.
constexpr std::size_t kParallelLayers = 4;

std::size_t count_file_steps(const PinnedRecipe& pinned) {
    return static_cast<std::size_t>(std::ranges::count_if(pinned.steps, [](const PinnedStep& each) {
        return !std::holds_alternative<ConfigEdit>(each.step.action);
    }));
}

void require_room_for_layers(const PinnedRecipe& pinned) {
    const std::size_t base = pinned.base.layers.size();
    const std::size_t added = count_file_steps(pinned);
    if (base + added > kMaxLayers) {
        throw Error(
            ErrorKind::BadInput,
            fmt::format("the image would have {} layers ({} in the base, and {} from steps), "
                        "and Docker cannot pull more than {}",
                        base + added, base, added, kMaxLayers),
            "use fewer steps (one 'wheel' step takes many wheels), or flatten the base");
    }
}

void look_for_shared_indexes(const Image& base, const BuildOptions& options, Workspace& workspace) {
    const auto found_in = [&](Repository& repository, const Digest& image) {
        return fetch_shared_indexes(base.layers, repository, image, workspace);
    };
    Repository* destination = options.destination;
    if (base.layers.empty() || (destination != nullptr && found_in(*destination, base.digest())) ||
        found_in(*base.layers.front().home, base.digest()) || destination == nullptr) {
        return;
    }
    for (const std::string& tag : options.related_tags) {
        std::optional<Digest> related;
        best_effort([&] { related = destination->resolve_tag(tag); }, [](const Error&) {});
        if (related && found_in(*destination, *related)) {
            return;
        }
    }
}

void prepare_base(const PinnedRecipe& pinned, const BuildOptions& options, Workspace& workspace) {
    // Unpacking reads every layer that has not been read here before, which gives its index too.
    if (options.use_shared_indexes && !options.unpack) {
        look_for_shared_indexes(pinned.base, options, workspace);
    }
    prepare_layers(pinned.base.layers,
                   {.index = count_file_steps(pinned) > 0,
                    .proof = options.distrust_shared_indexes && count_file_steps(pinned) > 0,
                    .tree = options.unpack,
                    .destination = options.destination},
                   workspace);
}

std::string creation_time(const Image& base, const std::vector<SourceCommit>& commits,
                          const std::optional<UnixTime>& fixed) {
    if (fixed) {
        return to_rfc3339(*fixed);
    }
    if (!commits.empty()) {
        return to_rfc3339(std::ranges::max(commits, {}, &SourceCommit::time).time);
    }
    return base.config.created().empty() ? to_rfc3339(kNewFileTime) : base.config.created();
}

void note_downloads(const std::vector<PlannedStep>& plan, Lock& lock) {
    for (std::size_t step = 0; step < plan.size(); ++step) {
        const std::vector<Digest>& digests = plan[step].artifact_digests;
        for (std::size_t i = 0; i < digests.size(); ++i) {
            if (auto* url = std::get_if<LockedUrl>(&lock.steps[step].pins[i])) {
                url->digest = digests[i];
            }
        }
    }
}

/// Works out every step's changes before any content is read, so that a step that cannot be done
/// fails at once, and so that the layers can then be written side by side.
class Stage : Pinned {
public:
    Stage(const PinnedRecipe& pinned, ImageConfig config, Workspace& workspace)
        : base_files_(count_file_steps(pinned) > 0 ? pinned.base.layers : std::vector<Layer>(),
                      workspace),
          config_(std::move(config)),
          workspace_(&workspace) {}

    void apply(const PlannedStep& step) {
        ChangeSet& changes = changes_.emplace_back(view());
        if (step.change_files) {
            step.change_files({.config = &config_, .changes = &changes, .pythons = &pythons_});
        }
        if (step.edit) {
            config_ = config_.edited(*step.edit);
        }
        if (!changes.collisions().empty()) {
            workspace_->reporter().warn(
                fmt::format("one step gives a path two contents, and the later one holds: {}",
                            list_briefly(changes.collisions())));
        }
    }

    /// At the end, since a later step may bring what an earlier one needs.
    void warn_of_unmet_requirements() const {
        for (const auto& [interpreter, python] : pythons_) {
            for (const auto& unmet : newly_unmet_requirements(python, base_files_.view(), view())) {
                workspace_->reporter().warn(unmet);
            }
        }
    }

    [[nodiscard]] const ChangeSet& changes_of_step(std::size_t i) const { return changes_[i]; }
    [[nodiscard]] const ImageConfig& config() const { return config_; }

private:
    [[nodiscard]] MergedView view() const {
        return changes_.empty() ? base_files_.view() : changes_.back().view();
    }

    ImageFiles base_files_;
    ImageConfig config_;
    std::deque<ChangeSet> changes_;
    std::map<ImagePath, PythonEnvironment> pythons_;
    Workspace* workspace_;
};

}  // namespace

BuiltImage build_image(const PinnedRecipe& pinned, const BuildOptions& options,
                       Workspace& workspace) {
    require_room_for_layers(pinned);
    std::vector<PlannedStep> plan;
    run_together([&] { plan = plan_steps(pinned, workspace); },
                 [&] { prepare_base(pinned, options, workspace); });

    std::vector<SourceCommit> commits;
    for (const PlannedStep& step : plan) {
        if (step.commit) {
            commits.push_back(*step.commit);
        }
    }
    BuildRecord record = BuildRecord::of(pinned, options.created);
    note_downloads(plan, record.lock);
    add_input_commits(record.lock, commits);
    // These labels go on first, so that a recipe can override them.
    Stage stage(
        pinned,
        pinned.base.config.edited(provenance_labels(pinned.recipe.base, pinned.base, commits)),
        workspace);
    for (std::size_t i = 0; i < plan.size(); ++i) {
        in_context(pinned.steps[i].step.where, [&] { stage.apply(plan[i]); });
    }
    stage.warn_of_unmet_requirements();

    std::vector<std::optional<Layer>> made(plan.size());
    parallel_for(plan.size(), std::min(cpu_count(), kParallelLayers), [&](std::size_t i) {
        if (const ChangeSet& changes = stage.changes_of_step(i); !changes.empty()) {
            made[i] = in_context(pinned.steps[i].step.where, [&] {
                return make_layer(changes.members(), options.unpack, plan[i].summary, workspace);
            });
        }
    });

    std::vector<Layer> layers = pinned.base.layers;
    std::vector<HistoryEntry> history;
    for (const std::optional<Layer>& layer : made) {
        history.push_back({.created_by = "graft " + plan[history.size()].summary});
        if (layer) {
            history.back().diff_id = layer->diff_id;
            layers.push_back(*layer);
        }
    }
    const ImageConfig config =
        stage.config().extended(history, creation_time(pinned.base, commits, options.created));
    return {.image = assemble_image(pinned.base, record.attached_to(config), std::move(layers)),
            .commits = std::move(commits)};
}

}  // namespace graft
