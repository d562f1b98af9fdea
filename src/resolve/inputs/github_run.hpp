#pragma once

#include "resolve/sources.hpp"
#include "upstream/github/repository.hpp"

// Finding a run of a GitHub workflow, and its artifacts.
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
    bool accepts(const WorkflowRun& run);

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

struct RunWithArtifact {
    WorkflowRun run;
    RunArtifact artifact;
};

/// The newest run that has the artifact, unexpired. Throws a `NotFound` error if there is none.
RunWithArtifact find_run_with_artifact(const GitHubRunInput& input, Workspace& workspace);

/// Pins the artifact, and gives the fields `commit`, `short`, `committed` and `artifact`.
InputFields take_artifact(const RunWithArtifact& found, const std::string& repo, Sources& sources);

/// The newest of a run's artifacts that matches. Throws a `NotFound` error that says what it has.
RunArtifact find_artifact(GitHubRepository& repository, std::uint64_t run,
                          const std::string& pattern);

}  // namespace graft
