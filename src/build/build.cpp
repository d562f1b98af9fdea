#include "build/build.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <future>

#include "build/prepare.hpp"
#include "build/record.hpp"
#include "build/stage.hpp"
#include "support/cancel.hpp"
#include "support/parallel.hpp"

namespace graft {
namespace {

using Plan = std::vector<std::vector<PlannedStep>>;

std::size_t count_new_layers(const PinnedRecipe& pinned, std::size_t stage) {
    const auto* parent = std::get_if<std::size_t>(&pinned.stages[stage].start);
    std::size_t count = parent != nullptr ? count_new_layers(pinned, *parent) : 0;
    for (const PinnedStep& each : pinned.stages[stage].steps) {
        count += each.step.count_layers();
    }
    return count;
}

void require_room_for_layers(const PinnedRecipe& pinned) {
    const std::size_t base = pinned.base().layers.size();
    const std::size_t added = count_new_layers(pinned, pinned.stages.size() - 1);
    if (base + added > kMaxLayers) {
        throw Error(
            ErrorKind::BadInput,
            fmt::format("the image would have {} layers ({} in the base, and {} from steps), "
                        "and Docker cannot pull more than {}",
                        base + added, base, added, kMaxLayers),
            "use fewer steps (one 'wheel' step takes many wheels), or flatten the base");
    }
}

void require_secrets(const PinnedStage& stage, const CommandOptions& options) {
    for (const auto& [step, sources] : stage.steps) {
        const auto* run = std::get_if<RunStep>(&step.action);
        for (const SecretMount& mount :
             run != nullptr ? run->secret_mounts : std::vector<SecretMount>()) {
            if (mount.required && !options.secrets.contains(mount.id)) {
                throw Error(ErrorKind::BadInput,
                            fmt::format("{}: the secret '{}' is required", step.where, mount.id),
                            fmt::format("give it with --secret id={},src=FILE", mount.id));
            }
        }
    }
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

/// Each stage has a thread, and waits where it first needs another. The labels go on first, so that
/// steps can override them.
StageResult build_stages(const PinnedRecipe& pinned, const Plan& plan, const ConfigEdit& labels,
                         const BuildOptions& options, Workspace& workspace) {
    std::vector<std::promise<StageResult>> promises(plan.size());
    std::vector<std::shared_future<StageResult>> results;
    std::ranges::transform(promises, std::back_inserter(results),
                           [](auto& promise) { return promise.get_future().share(); });
    const auto await = [&](std::size_t stage) {
        const std::shared_future<StageResult>& result = results[stage];
        while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
            throw_if_cancelled();
        }
        return result.get();
    };
    const bool needs_names = std::ranges::count_if(pinned.stages, &PinnedStage::runs_commands) > 1;
    parallel_for(plan.size(), plan.size(), [&](std::size_t i) {
        const PinnedStage& stage = pinned.stages[i];
        if (const auto* image = std::get_if<Image>(&stage.start)) {
            StageResult start = StageResult::of(*image);
            start.config = start.config.edited(labels);
            promises[i].set_value(start);
            return;
        }
        promises[i].set_value(build_stage(
            await(std::get<std::size_t>(stage.start)), plan[i],
            {.commands = &options.commands,
             .trees = pinned.runs_commands() ? options.commands.require_sandbox().tree_format()
                                             : options.unpack,
             .prefix = needs_names && !stage.name.empty() ? fmt::format("[{}] ", stage.name) : "",
             .layers_of_stage = [&](std::size_t other) { return await(other).layers; }},
            workspace));
    });
    return results.back().get();
}

}  // namespace

BuiltImage build_image(const PinnedRecipe& pinned, const BuildOptions& options,
                       Workspace& workspace) {
    require_room_for_layers(pinned);
    for (const PinnedStage& stage : pinned.stages) {
        require_secrets(stage, options.commands);
    }
    Plan plan;
    run_together(
        [&] {
            for (const PinnedStage& stage : pinned.stages) {
                plan.push_back(plan_steps(stage.steps, workspace));
            }
        },
        [&] { prepare_images(pinned, options, workspace); });

    std::vector<SourceCommit> commits;
    for (const PlannedStep& step : plan.back()) {
        if (step.commit) {
            commits.push_back(*step.commit);
        }
    }
    BuildRecord record = BuildRecord::of(pinned, options.created);
    note_downloads(plan.back(), record.lock);
    add_input_commits(record.lock, commits);

    const Image& base = pinned.base();
    StageResult result = build_stages(
        pinned, plan, provenance_labels(pinned.recipe.base, base, commits), options, workspace);
    const ImageConfig config =
        result.config.extended(result.history, creation_time(base, commits, options.created));
    return {.image = assemble_image(base, record.attached_to(config), std::move(result.layers)),
            .commits = std::move(commits)};
}

}  // namespace graft
