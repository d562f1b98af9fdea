#include "build/build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>

#include "build/broken_requirements.hpp"
#include "build/cache/cache_use.hpp"
#include "build/layer_budget.hpp"
#include "build/prepare.hpp"
#include "build/stage.hpp"
#include "resolve/build_record.hpp"
#include "resolve/drafts.hpp"
#include "runtime/devices/devices.hpp"
#include "runtime/secrets.hpp"
#include "store/local_names.hpp"
#include "support/threads/tasks.hpp"
#include "upstream/artifact.hpp"

namespace graft {
namespace {

void require_means_for(const PinnedStep& step, const CommandOptions& options) {
    const auto* run = std::get_if<Pinned<RunStep>>(&step.action);
    if (run == nullptr) {
        return;
    }
    if (run->step.gpu) {
        in_context(step.where, [] { find_devices({.gpus = GpuRequest()}); });
    }
    for (const SecretMount& mount : run->step.secret_mounts) {
        if (mount.required && !options.secrets.contains(mount.id)) {
            throw Error::bad_input("{}: the secret '{}' is required", step.where, mount.id)
                .with_hint("give it with --secret id={},src=FILE", mount.id);
        }
    }
    for (const SshMount& mount : run->step.ssh_mounts) {
        if (mount.required && !options.ssh_agents.contains(mount.id)) {
            throw Error::bad_input("{}: the SSH agent '{}' is required", step.where, mount.id)
                .with_hint("give it with --ssh {}", mount.id);
        }
    }
}

struct Plan {
    LayerBudget budget;
    /// As in `ChoiceContext`.
    bool is_editing = false;
    /// This and the lists below have an item for each stage.
    StepKeys keys;
    std::vector<StageTask> tasks;
    std::vector<PlannedSteps> steps;
    /// A stage's thread fills in its own item.
    std::vector<std::optional<FailedCommand>> failures;

    /// The recipe's own steps are planned even if they are restored, for the image's labels.
    std::vector<PlanningJob> jobs(const PinnedRecipe& pinned) {
        std::vector<PlanningJob> all;
        for (std::size_t stage = 0; stage < steps.size(); ++stage) {
            const std::size_t count = steps[stage].size();
            const std::size_t left = stage + 1 == steps.size()
                                         ? count
                                         : tasks[stage].steps_left_of(pinned.stages[stage]).size();
            for (std::size_t i = count - left; i < count; ++i) {
                all.push_back({.step = &pinned.stages[stage].steps[i],
                               .key = keys[stage][i],
                               .planned = &steps[stage][i]});
            }
        }
        return all;
    }
};

/// The final image comes last. A stage that was skipped is there as far as a cache had it.
using StageResults = std::vector<StageResult>;

Plan plan_for(const PinnedRecipe& pinned, const BuildOptions& options, Workspace& workspace) {
    Plan plan{.budget = LayerBudget(pinned)};
    for (const PinnedStage& stage : pinned.stages) {
        for (const PinnedStep& step : stage.steps) {
            require_means_for(step, options.commands);
        }
        plan.steps.emplace_back(stage.steps.size());
        plan.keys.emplace_back(stage.steps.size());
        plan.failures.emplace_back();
    }
    if (!options.cache_from.empty() || !options.cache_to.empty()) {
        plan.keys = key_steps(pinned, options.commands);
    }
    prove_caches_writable(options.cache_to, workspace);
    plan.tasks = resume_from_caches(pinned, plan.keys, options, workspace);
    return plan;
}

LeakSearch all_secrets(const PinnedRecipe& pinned, const CommandOptions& options) {
    LeakSearch secrets;
    for (const auto& [id, value] : options.secrets) {
        secrets.add(id, value);
    }
    for (const PinnedStep& step : pinned.steps()) {
        if (const auto* run = std::get_if<Pinned<RunStep>>(&step.action)) {
            for (const auto& [name, value] : secret_variables(run->step.secrets)) {
                secrets.add(name, value);
            }
        }
    }
    return secrets;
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

void note_downloads(const PlannedSteps& plan, const StageResult& result, Lock& lock) {
    for (std::size_t step = 0; step < plan.size(); ++step) {
        if (auto& requirements = lock.steps[step].requirements) {
            requirements->wheels = result.chosen.at(plan[step].get().pinned);
        }
        const std::vector<Digest>& digests = plan[step].get().artifact_digests;
        for (std::size_t i = 0; i < digests.size(); ++i) {
            if (auto* url = std::get_if<LockedUrl>(&lock.steps[step].pins[i])) {
                url->digest = digests[i];
            }
        }
    }
}

/// Each stage has a thread, and waits where it first needs another.
StageResults build_stages(const PinnedRecipe& pinned, Plan& plan, const BuildOptions& options,
                          Workspace& workspace) {
    std::vector<Awaited<StageResult>> results(pinned.stages.size());
    const bool needs_names = std::ranges::count_if(pinned.stages, &PinnedStage::runs_commands) > 1;
    const auto trees =
        pinned.runs_commands() ? options.commands.require_sandbox().tree_format() : options.unpack;
    const LeakSearch secrets = all_secrets(pinned, options.commands);
    parallel_for(results.size(), results.size(), [&](std::size_t i) {
        const PinnedStage& stage = pinned.stages[i];
        const StageTask& task = plan.tasks[i];
        if (!task.is_needed) {
            return;
        }
        if (const auto* image = std::get_if<Image>(&stage.start)) {
            results[i].set(StageResult::of(*image));
            return;
        }
        const StageResult& start =
            task.restored ? *task.restored : results[std::get<std::size_t>(stage.start)].get();
        results[i].set(build_stage(
            start, std::span(plan.steps[i]).subspan(task.first_step),
            {.pinned = &pinned,
             .rules = pinned.rules,
             .commands = &options.commands,
             .secrets = &secrets,
             .trees = trees,
             .prefix = needs_names && !stage.name.empty() ? fmt::format("[{}] ", stage.name) : "",
             .result_of_stage = [&](std::size_t other) -> const StageResult& {
                 return results[other].get();
             },
             .spare_layers = plan.budget.left_for(i, start),
             .is_editing = plan.is_editing,
             .listener = pinned.is_part_of_result(i) ? options.listener : nullptr,
             .on_failure =
                 [&](FailedCommand failed) {
                     failed.base = &std::get<Image>(pinned.stages[pinned.root_of(i)].start);
                     plan.failures[i].emplace(std::move(failed));
                 }},
            workspace));
    });
    StageResults all;
    for (std::size_t i = 0; const StageTask& task : plan.tasks) {
        if (task.is_needed) {
            all.push_back(results[i].get());
        } else if (task.restored) {
            all.push_back(*task.restored);
        }
        ++i;
    }
    return all;
}

/// Fetching the steps' inputs, preparing the base and making layers all go on at once.
StageResults plan_and_build(const PinnedRecipe& pinned, Plan& plan, const BuildOptions& options,
                            Workspace& workspace) {
    Awaited<bool> may_start;
    bool indexes_held = true;
    std::promise<StageResults> outcome;
    const auto fetch = [&] { plan_steps(plan.jobs(pinned), pinned.rules, workspace); };
    const auto prepare = [&] {
        indexes_held =
            prepare_images(pinned, plan.tasks, options, [&] { may_start.set(true); }, workspace);
    };
    const auto build = [&] {
        static_cast<void>(may_start.get());
        try {
            outcome.set_value(build_stages(pinned, plan, options, workspace));
        } catch (const Error&) {
            if (!options.unpack) {
                throw;
            }
            // A wrong shared index may be the cause, which only unpacking the base will show.
            outcome.set_exception(std::current_exception());
        }
    };
    const std::array<std::function<void()>, 3> jobs{fetch, prepare, build};
    parallel_for(jobs.size(), jobs.size(), [&](std::size_t i) { jobs.at(i)(); });
    if (indexes_held) {
        return outcome.get_future().get();
    }
    workspace.reporter().warn("a shared index does not fit its layer, so the steps run again");
    return build_stages(pinned, plan, options, workspace);
}

void discard_damaged_downloads(const PinnedRecipe& pinned, Workspace& workspace) {
    try {
        for (const PinnedStep& step : pinned.steps()) {
            for (const Artifact& artifact : step.artifacts()) {
                if (const auto* url = std::get_if<PinnedUrl>(&artifact)) {
                    discard_if_damaged(*url, workspace);
                }
            }
        }
    } catch (const Error&) {
        // Ignored: the build's own error is the one to report.
    }
}

/// Returns a hint that leads to the state, or "" if it cannot be kept.
std::string keep_failure(const FailedCommand& failed, const std::string& name,
                         Workspace& workspace) {
    try {
        workspace.reporter().note("{} has failed; keeping its state", failed.where);
        const Image image = image_of_failure(failed, workspace);
        const DraftSweep sweep(workspace);
        keep_without_name(image, RepositoryName::parse(name), workspace.store());
        sweep.finish(RepositoryName::parse(name), image.digest());
        return fmt::format("to open a shell where {} failed, run: graft repro local:{}@{}",
                           failed.where, name, image.digest().str());
    } catch (const Error& error) {
        workspace.reporter().warn("the failed command's state is not kept: {}", error.what());
        return {};
    }
}

StageResults build_or_clean_up(const PinnedRecipe& pinned, Plan& plan, const BuildOptions& options,
                               Workspace& workspace) {
    try {
        return plan_and_build(pinned, plan, options, workspace);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::BadInput) {
            discard_damaged_downloads(pinned, workspace);
        }
        for (const auto& failed : plan.failures) {
            if (failed && options.keeps_failures) {
                const Strings hints{error.hint(),
                                    keep_failure(*failed, pinned.recipe.name, workspace)};
                throw Error(error).with_hint(join(
                    filtered(hints, [](const std::string& hint) { return !hint.empty(); }), "; "));
            }
        }
        throw;
    }
}

}  // namespace

BuiltImage build_image(const PinnedRecipe& pinned, const BuildOptions& options,
                       Workspace& workspace) {
    const Phase phase(workspace.reporter(), "Build");
    if (!options.use_shared_indexes) {
        workspace.lazy().refuse_shared_indexes();
    }
    Plan plan = plan_for(pinned, options, workspace);
    // What goes to a registry takes what the index has now.
    plan.is_editing = pinned.lock.has_edits() && options.destination == nullptr;
    const StageResults stages = build_or_clean_up(pinned, plan, options, workspace);
    write_caches(stages, options.cache_to, workspace);
    const StageResult& result = stages.back();

    std::vector<SourceCommit> commits;
    for (const Awaited<PlannedStep>& step : plan.steps.back()) {
        const auto* work = std::get_if<FileWork>(&step.get().work);
        if (work != nullptr && work->commit) {
            commits.push_back(*work->commit);
        }
    }
    BuildRecord record = BuildRecord::of(pinned, options.created);
    note_downloads(plan.steps.back(), result, record.lock);
    if (pinned.rules > BuildRules::First) {
        record.lock.broken = find_broken_requirements(result, pinned, workspace);
    }
    for (const std::string& broken : record.lock.broken) {
        workspace.reporter().warn(broken);
    }
    add_input_commits(record.lock, commits);

    // The labels go on first, so that steps can override them.
    const Image& base = pinned.base();
    ImageConfig config = base.config.edited(source_labels(pinned.recipe.base, base, commits));
    for (const ConfigEdit& edit : result.edits) {
        config = config.edited(edit);
    }
    config = config.extended(result.history(), creation_time(base, commits, options.created));
    return {.image = assemble_image(base, record.attached_to(config), result.layers),
            .commits = std::move(commits)};
}

Lock complete_lock(const PinnedRecipe& pinned, const BuildOptions& options, Workspace& workspace) {
    Lock lock = pinned.lock;
    if (!pinned.has_open_step()) {
        return lock;
    }
    PinnedRecipe start = pinned;
    std::vector<PinnedStep>& steps = start.stages.back().steps;
    while (!steps.back().is_open()) {
        steps.pop_back();
    }
    const Phase phase(workspace.reporter(), "Choose wheels");
    Plan plan = plan_for(start, options, workspace);
    const StageResults stages = build_or_clean_up(start, plan, options, workspace);
    note_downloads(plan.steps.back(), stages.back(), lock);
    return lock;
}

}  // namespace graft
