#pragma once

#include <vector>

#include "support/time.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git/commit_log.hpp"
#include "upstream/github/api.hpp"

namespace graft {

struct WorkflowRun {
    std::uint64_t id = 0;
    std::string commit;
    std::string branch;
    /// The workflow's path, such as ".github/workflows/trunk.yml".
    std::string workflow;
    std::string event;
    /// The run's conclusion, or its status until it has one: "success", "failure", "queued"...
    std::string state;
    bool completed = false;
    UnixTime created = 0;
    /// The reusable workflows that the run called, as "OWNER/NAME/PATH@REF".
    Strings called_workflows;
};

struct WorkflowJob {
    /// The name includes any calling job, as in "linux-jammy-rocm / build".
    std::string name;
    std::string state;
    std::uint64_t run = 0;
};

struct RunArtifact {
    std::string name;
    bool expired = false;
    PinnedUrl download;
};

struct RunFilter {
    /// An empty field does not filter.
    std::string workflow;
    std::string branch;
    std::string commit;
    std::string event;
};

/// What graft reads of one repository. Something that is not there is a `NotFound` error.
class GitHubRepository {
public:
    /// `name` is OWNER/NAME.
    GitHubRepository(std::string name, Workspace& workspace)
        : name_(std::move(name)), api_(workspace) {}

    [[nodiscard]] const std::string& name() const { return name_; }

    /// Resolves a branch, a tag or a commit to a full commit id.
    std::string commit_id(const std::string& ref);
    UnixTime commit_time(const std::string& commit);
    /// Gives the same commits as `list_commits`, without git.
    std::vector<LoggedCommit> commits(const std::string& first, const std::string& last);
    std::string file(const std::string& path, const std::string& commit);
    /// The id of the git tree `folder`, which is in `parent`.
    std::string tree_id(const std::string& parent, const std::string& folder,
                        const std::string& commit);

    /// Visits runs until `visit` returns true: the commit that was pushed last comes first, and
    /// its newest run before its others. GitHub lists 1,000 at most.
    void search_runs(const RunFilter& filter, const std::function<bool(const WorkflowRun&)>& visit);
    WorkflowRun run(std::uint64_t id);
    WorkflowJob job(std::uint64_t id);
    /// Lists the latest attempt of each job.
    std::vector<WorkflowJob> jobs(std::uint64_t run);
    /// Lists the newest artifact first.
    std::vector<RunArtifact> artifacts(std::uint64_t run);

private:
    [[nodiscard]] Url url(const std::string& path) const;
    void for_each_item(const std::string& path, const std::string& key,
                       const GitHubApi::Decoder& decode);

    std::string name_;
    GitHubApi api_;
};

}  // namespace graft
