#include "resolve/inputs/github_run.hpp"

#include <fmt/core.h>

#include <ranges>

#include "resolve/inputs/inputs.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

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
        } else if (accepts(run)) {
            found = run;
        }
        return found || judged_ >= kMostRunsJudged;
    });
    return found;
}

bool RunSearch::accepts(const WorkflowRun& run) {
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
        reporter_->note("passed over {}", error.what());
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
        return Error::not_found("there is no run of {}{}{}", where,
                                filter.event.empty() ? "" : " with the event " + filter.event,
                                saw_pull_request_ ? ", except for a pull request" : "")
            .with_hint(
                "not every workflow runs for every commit or branch; try another 'workflow', 'commit' or 'event'");
    }
    return Error::not_found("no run of {} will do ({} {}): {}", where,
                            judged_ >= kMostRunsJudged ? "giving up after" : "looked at", seen_,
                            reason_->what())
        .with_hint(reason_->hint());
}

bool is_pull_request(const WorkflowRun& run) {
    return run.event.starts_with("pull_request");
}

RunArtifact find_artifact(GitHubRepository& repository, std::uint64_t run,
                          const std::string& pattern) {
    Strings others;
    Strings expired;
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
        throw Error::bad_input("several artifacts match '{}': {}", pattern,
                               join(std::views::keys(usable), ", "))
            .with_hint("narrow 'artifact' down to one");
    }
    if (!expired.empty()) {
        throw Error::not_found("its artifact {} has expired", expired.front())
            .with_hint("choose a newer commit, or run the workflow again");
    }
    throw Error::not_found("it has no artifact '{}'", pattern)
        .with_hint(others.empty() ? "it has none at all; check 'workflow', or wait for the run"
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

InputFields resolve_kind(const GitHubRunInput& input, Sources& sources) {
    const RunWithArtifact found = find_run_with_artifact(input, sources.workspace());
    InputFields fields = take_artifact(found, input.repo, sources);
    fields.insert({{"run", std::to_string(found.run.id)}, {"artifact_name", found.artifact.name}});
    return fields;
}

}  // namespace graft
