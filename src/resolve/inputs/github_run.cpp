#include "resolve/inputs/github_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "resolve/inputs/inputs.hpp"
#include "resolve/inputs/run_search.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {

RunArtifact find_artifact(GitHubRepository& repository, std::uint64_t run,
                          const std::string& pattern) {
    std::vector<std::string> others;
    std::vector<std::string> expired;
    std::map<std::string, RunArtifact> usable;
    for (const RunArtifact& artifact : repository.artifacts(run)) {
        if (!name_matches(pattern, artifact.name)) {
            others.push_back(artifact.name);
        } else if (artifact.expired) {
            expired.push_back(artifact.name);
        } else {
            usable.try_emplace(artifact.name, artifact);
        }
    }
    if (usable.size() == 1) {
        return usable.begin()->second;
    }
    if (!usable.empty()) {
        std::vector<std::string> names;
        std::ranges::transform(usable, std::back_inserter(names),
                               [](const auto& each) { return each.first; });
        throw Error(ErrorKind::BadInput,
                    fmt::format("several artifacts match '{}': {}", pattern, join(names, ", ")),
                    "narrow 'artifact' down to one");
    }
    if (!expired.empty()) {
        throw Error(ErrorKind::NotFound,
                    fmt::format("its artifact {} has expired", expired.front()),
                    "choose a newer commit, or run the workflow again");
    }
    throw Error(ErrorKind::NotFound, fmt::format("it has no artifact '{}'", pattern),
                others.empty() ? "it has none at all; check 'workflow', or wait for the run"
                               : "check 'artifact'; it has " + list_briefly(others));
}

RunWithArtifact find_run_with_artifact(const GitHubRunInput& input, Workspace& workspace) {
    GitHubRepository repository(input.repo, workspace);
    const RunFilter filter{.workflow = input.workflow,
                           .branch = input.commit.empty() ? input.branch : "",
                           .commit = input.commit.empty() ? "" : repository.commit_id(input.commit),
                           .event = input.event};
    std::optional<RunArtifact> artifact;
    RunSearch search(
        repository, input.run_must_pass,
        [&](const WorkflowRun& run) {
            artifact = find_artifact(repository, run.id, input.artifact);
        },
        workspace.reporter());
    const auto run = search.find(filter, [&](const WorkflowRun& each) {
        return input.event.empty() ? !is_pull_request(each) : each.event == input.event;
    });
    if (!run || !artifact) {
        throw search.failure(filter);
    }
    return {.run = *run, .artifact = *artifact};
}

InputFields take_artifact(const RunWithArtifact& found, const std::string& repo, Sources& sources) {
    sources.remember(found.artifact.download);
    return with_commit({{"artifact", found.artifact.download.url.str()}}, found.run.commit,
                       GitHubRepository(repo, sources.workspace()).commit_time(found.run.commit));
}

InputFields resolve_github_run(const GitHubRunInput& input, Sources& sources) {
    const RunWithArtifact found = find_run_with_artifact(input, sources.workspace());
    InputFields fields = take_artifact(found, input.repo, sources);
    fields.insert({{"run", std::to_string(found.run.id)}, {"artifact_name", found.artifact.name}});
    return fields;
}

}  // namespace graft
