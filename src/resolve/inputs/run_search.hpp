#pragma once

#include "upstream/github/repository.hpp"

namespace graft {

/// Goes through workflow runs for the first that will do, and says why it passes over the others.
class RunSearch {
public:
    /// Throws a `NotFound` error, which is the reason, if the run will not do.
    using Judge = std::function<void(const WorkflowRun&)>;

    RunSearch(GitHubRepository& repository, bool run_must_pass, Judge judge, Reporter& reporter)
        : repository_(&repository),
          run_must_pass_(run_must_pass),
          judge_(std::move(judge)),
          reporter_(&reporter) {}

    /// Runs that `is_relevant` refuses are left out in silence.
    std::optional<WorkflowRun> find(const RunFilter& filter,
                                    const std::function<bool(const WorkflowRun&)>& is_relevant);

    /// The error to throw if `find` gave nothing.
    [[nodiscard]] Error failure(const RunFilter& filter) const;

private:
    bool will_do(const WorkflowRun& run);

    GitHubRepository* repository_;
    bool run_must_pass_;
    Judge judge_;
    Reporter* reporter_;
    bool saw_pull_request_ = false;
    std::size_t seen_ = 0;
    std::size_t judged_ = 0;
    /// Why the first judged run was refused, or else the first run that was seen.
    std::optional<Error> reason_;
};

/// A fork's branch may have any name, and its pull request's runs are listed under that.
bool is_pull_request(const WorkflowRun& run);

}  // namespace graft
