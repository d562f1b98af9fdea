#include "upstream/github/repository.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/repository.hpp"

namespace graft {
namespace {

constexpr const char* kPageSize = "100";

UnixTime time_of(const Json& value) {
    const auto text = value.get<std::string>();
    if (const auto time = parse_rfc3339(text)) {
        return *time;
    }
    throw Error::failed("GitHub gave '{}' as a time", text);
}

std::string object_id(std::string_view text) {
    if (!is_commit_id(text)) {
        throw Error::failed("GitHub gave '{}' as a git id", text.substr(0, 60))
            .with_hint("check GITHUB_API_URL");
    }
    return std::string(text);
}

std::string state_of(const Json& item) {
    const auto conclusion = optional_member<std::string>(item, "conclusion");
    return conclusion.empty() ? optional_member<std::string>(item, "status") : conclusion;
}

WorkflowRun run_of(const Json& item) {
    WorkflowRun run{
        .id = item.at("id").get<std::uint64_t>(),
        .commit = object_id(item.at("head_sha").get<std::string>()),
        .branch = optional_member<std::string>(item, "head_branch"),
        .workflow = std::string(cut(optional_member<std::string>(item, "path"), "@").before),
        .event = optional_member<std::string>(item, "event"),
        .state = state_of(item),
        .completed = member(item, "status") == "completed",
        .created = time_of(item.at("created_at"))};
    for (const Json& called : member(item, "referenced_workflows")) {
        run.called_workflows.push_back(optional_member<std::string>(called, "path"));
    }
    return run;
}

WorkflowJob job_of(const Json& item) {
    return {.name = item.at("name").get<std::string>(),
            .state = state_of(item),
            .run = optional_member<std::uint64_t>(item, "run_id")};
}

/// A commit's first run dates its push. A scheduled run, however late, does not make it newer.
void sort_by_commit(std::vector<WorkflowRun>& runs) {
    using Moment = std::pair<UnixTime, std::uint64_t>;
    std::map<std::string, Moment> pushed;
    for (const WorkflowRun& run : runs) {
        const Moment started(run.created, run.id);
        Moment& first = pushed.try_emplace(run.commit, started).first->second;
        first = std::min(first, started);
    }
    std::ranges::sort(runs, std::greater(), [&](const WorkflowRun& run) {
        return std::tuple(pushed.at(run.commit), run.created, run.id);
    });
}

std::string escaped_ref(std::string_view ref) {
    return replace_all(percent_encode(ref), "%2F", "/");
}

}  // namespace

Url GitHubRepository::url(const std::string& path) const {
    return api_.url(fmt::format("/repos/{}/{}", name_, path));
}

std::string GitHubRepository::commit_id(const std::string& ref) {
    try {
        if (contains(ref, "..")) {  // git forbids it, and in a URL it would lead elsewhere
            throw Error::not_found("it is not a valid name");
        }
        return object_id(
            trim(api_.get_text(url("commits/" + escaped_ref(ref)), "application/vnd.github.sha")));
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::NotFound) {
            throw;
        }
        throw Error::not_found("{} has no commit, tag or branch '{}': {}", name_, ref, error.what())
            .with_hint(
                "check that it was pushed there; a private repository also needs GITHUB_TOKEN");
    }
}

UnixTime GitHubRepository::commit_time(const std::string& commit) {
    UnixTime time = 0;
    api_.get_json(url("git/commits/" + commit),
                  [&](const Json& reply) { time = time_of(reply.at("committer").at("date")); });
    return time;
}

std::string GitHubRepository::file(const std::string& path, const std::string& commit) {
    return api_.get_text(url("contents/" + escaped_ref(path)).with_query("ref", commit),
                         "application/vnd.github.raw+json");
}

std::string GitHubRepository::tree_id(const std::string& parent, const std::string& folder,
                                      const std::string& commit) {
    std::string id;
    api_.get_json(url("contents/" + parent).with_query("ref", commit), [&](const Json& entries) {
        for (const Json& entry : entries) {
            if (member(entry, "name") == folder && member(entry, "type") == "dir") {
                id = object_id(entry.at("sha").get<std::string>());
            }
        }
    });
    if (id.empty()) {
        throw Error::not_found("{} has no folder {}/{}", name_, parent, folder)
            .with_hint("choose a newer commit");
    }
    return id;
}

void GitHubRepository::search_runs(const RunFilter& filter,
                                   const std::function<bool(const WorkflowRun&)>& visit) {
    Url first =
        url(filter.workflow.empty() ? "actions/runs"
                                    : fmt::format("actions/workflows/{}/runs", filter.workflow));
    for (const auto& [name, value] :
         {std::pair("branch", filter.branch), std::pair("head_sha", filter.commit),
          std::pair("event", filter.event)}) {
        first = value.empty() ? first : first.with_query(name, value);
    }
    std::set<std::uint64_t> seen;  // a new run pushes others on to the next page
    std::vector<WorkflowRun> runs;
    PageCounter pages;
    for (std::optional<Url> page = first.with_query("per_page", kPageSize); page; pages.add()) {
        page = api_.get_json(*page, [&](const Json& reply) {
            for (const Json& item : reply.at("workflow_runs")) {
                if (WorkflowRun run = run_of(item); seen.insert(run.id).second) {
                    runs.push_back(std::move(run));
                }
            }
        });
        // Newest first is usual, but not promised. Where it does not hold, all pages are needed.
        if (page && !std::ranges::is_sorted(runs, std::greater(), &WorkflowRun::created)) {
            continue;
        }
        sort_by_commit(runs);
        if (std::ranges::any_of(runs, visit)) {
            return;
        }
        runs.clear();
    }
}

void GitHubRepository::for_each_item(const std::string& path, const std::string& key,
                                     const GitHubApi::Decoder& decode) {
    PageCounter pages;
    for (std::optional<Url> page = url(path).with_query("per_page", kPageSize); page; pages.add()) {
        page = api_.get_json(
            *page, [&](const Json& reply) { std::ranges::for_each(reply.at(key), decode); });
    }
}

WorkflowRun GitHubRepository::run(std::uint64_t id) {
    WorkflowRun run;
    api_.get_json(url(fmt::format("actions/runs/{}", id)),
                  [&](const Json& reply) { run = run_of(reply); });
    return run;
}

WorkflowJob GitHubRepository::job(std::uint64_t id) {
    WorkflowJob job;
    api_.get_json(url(fmt::format("actions/jobs/{}", id)),
                  [&](const Json& reply) { job = job_of(reply); });
    return job;
}

std::vector<WorkflowJob> GitHubRepository::jobs(std::uint64_t run) {
    std::vector<WorkflowJob> jobs;
    for_each_item(fmt::format("actions/runs/{}/jobs?filter=latest", run), "jobs",
                  [&](const Json& item) { jobs.push_back(job_of(item)); });
    return jobs;
}

std::vector<RunArtifact> GitHubRepository::artifacts(std::uint64_t run) {
    std::map<std::uint64_t, RunArtifact, std::greater<>> by_id;
    for_each_item(
        fmt::format("actions/runs/{}/artifacts", run), "artifacts", [&](const Json& item) {
            const auto id = item.at("id").get<std::uint64_t>();
            PinnedUrl download{
                .url = url(fmt::format("actions/artifacts/{}/zip", id)),
                .digest = Digest::try_parse(optional_member<std::string>(item, "digest")),
                .name = bare_artifact_name(item.at("name").get<std::string>())};
            if (download.digest) {  // older uploads give the size of their files, not of the zip
                download.size = item.at("size_in_bytes").get<std::uint64_t>();
            }
            by_id.try_emplace(id, RunArtifact{.name = item.at("name").get<std::string>(),
                                              .expired = optional_member<bool>(item, "expired"),
                                              .download = std::move(download)});
        });
    const auto newest_first = std::views::values(by_id);
    return {newest_first.begin(), newest_first.end()};
}

std::vector<LoggedCommit> GitHubRepository::commits(const std::string& first,
                                                    const std::string& last) {
    const std::string from = commit_id(first);
    const std::string commit = commit_id(last);
    std::map<std::string, LoggedCommit> by_id;
    bool descends = false;
    for_each_item(fmt::format("compare/{}...{}", from, commit), "commits", [&](const Json& item) {
        for (const Json& parent : item.at("parents")) {
            const Json& details = member(item, "commit");
            by_id.try_emplace(
                item.at("sha"),
                LoggedCommit{
                    .id = item.at("sha"),
                    .parent = parent.at("sha"),
                    .subject = std::string(
                        cut(optional_member<std::string>(details, "message"), "\n").before),
                    .author = optional_member<std::string>(member(details, "author"), "name")});
            descends = descends || parent.at("sha") == from;
        }
    });
    if (!descends) {
        throw not_an_ancestor(first, last);
    }
    std::vector<LoggedCommit> commits;
    for (auto node = by_id.extract(commit); node; node = by_id.extract(commits.back().parent)) {
        commits.push_back(node.mapped());
    }
    commits.push_back({.id = from});
    std::ranges::reverse(commits);
    return commits;
}

}  // namespace graft
