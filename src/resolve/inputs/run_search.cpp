#include "resolve/inputs/run_search.hpp"

#include <fmt/core.h>

#include "resolve/inputs/inputs.hpp"

namespace graft {
namespace {

/// Judging a run costs requests, and once one run's artifacts have expired, older runs' have too.
constexpr std::size_t kMostRunsJudged = 25;

}  // namespace

std::optional<WorkflowRun> RunSearch::find(
    const RunFilter& filter, const std::function<bool(const WorkflowRun&)>& is_relevant) {
    std::optional<WorkflowRun> found;
    repository_->search_runs(filter, [&](const WorkflowRun& run) {
        if (!is_relevant(run)) {
            saw_pull_request_ = saw_pull_request_ || is_pull_request(run);
        } else if (will_do(run)) {
            found = run;
        }
        return found || judged_ >= kMostRunsJudged;
    });
    return found;
}

bool RunSearch::will_do(const WorkflowRun& run) {
    ++seen_;
    const bool is_judged = !run_must_pass_ || run.state == "success";
    try {
        if (!is_judged) {
            throw Error(
                ErrorKind::NotFound, run.completed ? "it has not passed" : "it has not finished",
                "wait for a run that passes, or set the input's 'require' to 'artifact' (for pytorch-ci, 'build')");
        }
        ++judged_;
        judge_(run);
        return true;
    } catch (Error& error) {
        error.add_context(
            fmt::format("{}, run {} ({})", short_commit(run.commit), run.id, run.state));
        if (error.kind() != ErrorKind::NotFound) {
            throw;
        }
        reporter_->note(fmt::format("passed over {}", error.what()));
        if (!reason_ || (is_judged && judged_ == 1)) {
            reason_ = error;
        }
        return false;
    }
}

Error RunSearch::failure(const RunFilter& filter) const {
    const std::string where = fmt::format(
        "{} in {} for {}", filter.workflow, repository_->name(),
        filter.commit.empty() ? "the branch " + filter.branch : "the commit " + filter.commit);
    if (!reason_) {
        return {
            ErrorKind::NotFound,
            fmt::format("there is no run of {}{}{}", where,
                        filter.event.empty() ? "" : " with the event " + filter.event,
                        saw_pull_request_ ? ", except for a pull request" : ""),
            "not every workflow runs for every commit or branch; try another 'workflow', 'commit' or 'event'"};
    }
    return {ErrorKind::NotFound,
            fmt::format("no run of {} will do ({} {}): {}", where,
                        judged_ >= kMostRunsJudged ? "giving up after" : "looked at", seen_,
                        reason_->what()),
            reason_->hint()};
}

bool is_pull_request(const WorkflowRun& run) {
    return run.event.starts_with("pull_request");
}

}  // namespace graft
