#include "build/plan.hpp"

#include "build/step_planning.hpp"
#include "registry/transfer.hpp"
#include "support/threads/tasks.hpp"

namespace graft {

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
    const PlanContext planning{.rules = pinned.rules, .files = &files, .workspace = &workspace};
    parallel_for(jobs.size(), kParallelTransfers, [&](std::size_t i) {
        const PinnedStep& each = *jobs[i].first;
        try {
            PlannedStep planned = in_context(each.where, [&] { return plan_step(each, planning); });
            planned.where = each.where;
            for (const Artifact& artifact : each.artifacts()) {
                planned.artifact_digests.push_back(files.obtain(artifact).digest);
            }
            jobs[i].second->set(std::move(planned));
        } catch (const Error&) {
            // Wait for the earlier steps, so that the first failing one is blamed, not the fastest.
            for (std::size_t earlier = 0; earlier < i; ++earlier) {
                static_cast<void>(jobs[earlier].second->get());
            }
            throw;
        }
    });
}

}  // namespace graft
