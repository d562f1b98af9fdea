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

void plan_steps(const std::vector<PlanningJob>& jobs, BuildRules rules, Workspace& workspace) {
    ArtifactFiles files(workspace);
    const PlanContext planning{.rules = rules, .files = &files, .workspace = &workspace};
    parallel_for(jobs.size(), kParallelTransfers, [&](std::size_t i) {
        const PinnedStep& each = *jobs[i].step;
        try {
            PlannedStep planned = in_context(each.where, [&] { return plan_step(each, planning); });
            planned.pinned = &each;
            planned.key = jobs[i].key;
            for (const Artifact& artifact : each.artifacts()) {
                planned.artifact_digests.push_back(files.obtain(artifact).digest);
            }
            jobs[i].planned->set(std::move(planned));
        } catch (const Error&) {
            // Wait for the earlier steps, so that the first failing one is blamed, not the fastest.
            for (std::size_t earlier = 0; earlier < i; ++earlier) {
                static_cast<void>(jobs[earlier].planned->get());
            }
            throw;
        }
    });
}

}  // namespace graft
