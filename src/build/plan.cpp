#include "build/plan.hpp"

#include <fmt/core.h>

#include "build/step_planning.hpp"
#include "registry/transfer.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"
#include "support/threads/parallel.hpp"

namespace graft {
namespace {

PlannedStep plan_step(const PinnedStep& each, BuildRules rules, ArtifactFiles& files,
                      Workspace& workspace) {
    using Artifacts = std::vector<Artifact>;
    const PinnedStep::Sources& pins = each.sources;
    return std::visit(
        Overloaded{
            [&](const WheelStep& step) {
                return plan_wheel(step, std::get<Artifacts>(pins), files, workspace);
            },
            [&](const UninstallStep& step) { return plan_uninstall(step, workspace); },
            [&](const GitStep& step) {
                return plan_git(step, std::get<PinnedCommit>(pins), rules, workspace);
            },
            [&](const CopyStep& step) { return plan_copy(step, std::get<PinnedTree>(pins)); },
            [&](const UnpackStep& step) {
                return plan_unpack(step, std::get<Artifacts>(pins), files, workspace);
            },
            [](const SymlinkStep& step) { return plan_symlink(step); },
            [](const RemoveStep& step) { return plan_remove(step); },
            [&](const RunStep& step) {
                return PlannedStep{.summary = fmt::format("{} {}", each.step.kind,
                                                          join(split_fields(step.text), " ")),
                                   .command = &step};
            },
            [&](const AddStep& step) {
                return plan_add(step, std::get_if<std::vector<CopySource>>(&pins), workspace);
            },
            [](const DirectoryStep& step) { return plan_directory(step); },
            [&](const ConfigEdit& edit) {
                return PlannedStep{
                    .summary = each.step.kind,
                    .edit = edit,
                    .extends_env = each.step.kind == "config" && rules > BuildRules::First};
            }},
        each.step.action);
}

}  // namespace

Download ArtifactFiles::obtain(const Artifact& artifact) {
    const auto* pinned = std::get_if<PinnedUrl>(&artifact);
    if (pinned == nullptr) {
        const auto& file = std::get<PinnedFile>(artifact);
        return {.digest = file.digest, .file = file};
    }
    Attempt& attempt = attempt_for(pinned->url);
    const std::scoped_lock lock(attempt.mutex);
    if (attempt.failure) {
        throw Error(*attempt.failure);
    }
    try {
        return attempt.download ? *attempt.download
                                : attempt.download.emplace(download(*pinned, *workspace_));
    } catch (const Error& error) {
        attempt.failure = error;
        throw;
    }
}

ArtifactFiles::Attempt& ArtifactFiles::attempt_for(const Url& url) {
    const std::scoped_lock lock(mutex_);
    return attempts_[url.str()];
}

void plan_steps(const PinnedRecipe& pinned, std::vector<PlannedSteps>& plan, Workspace& workspace) {
    std::vector<std::pair<const PinnedStep*, Awaited<PlannedStep>*>> jobs;
    for (std::size_t stage = 0; stage < plan.size(); ++stage) {
        for (std::size_t i = 0; i < plan[stage].size(); ++i) {
            jobs.emplace_back(&pinned.stages[stage].steps[i], &plan[stage][i]);
        }
    }
    ArtifactFiles files(workspace);
    parallel_for(jobs.size(), kParallelTransfers, [&](std::size_t i) {
        const PinnedStep& each = *jobs[i].first;
        PlannedStep planned;
        best_effort(
            [&] {
                planned = in_context(each.step.where, [&] {
                    return plan_step(each, pinned.rules, files, workspace);
                });
            },
            [&](const Error& error) {
                // So that the first step that fails is blamed, and not the fastest.
                for (std::size_t earlier = 0; earlier < i; ++earlier) {
                    static_cast<void>(jobs[earlier].second->get());
                }
                throw error;
            });
        planned.where = each.step.where;
        if (const auto* artifacts = std::get_if<std::vector<Artifact>>(&each.sources)) {
            for (const Artifact& artifact : *artifacts) {
                planned.artifact_digests.push_back(files.obtain(artifact).digest);
            }
        }
        jobs[i].second->set(std::move(planned));
    });
}

}  // namespace graft
