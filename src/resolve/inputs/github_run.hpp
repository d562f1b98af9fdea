#pragma once

#include "resolve/sources.hpp"
#include "upstream/github/repository.hpp"

namespace graft {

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
