#pragma once

#include <string>
#include <vector>

#include "publish/prune/retention.hpp"
#include "registry/remote/docker_hub.hpp"
#include "store/workspace.hpp"

namespace graft {

struct PrunePlan {
    /// The matching tags, newest first, and then the indexes and signatures that go with them.
    std::vector<PlannedTag> tags;
    /// The manifests that nothing will need any more, each index before its members.
    std::vector<Digest> manifests;
    /// Maps each referrer among those manifests to its subject.
    std::map<Digest, Digest> subjects;
    /// Every tag that was to stay.
    std::map<std::string, Digest> kept;
};

/// Only Docker Hub dates the tags.
std::vector<PlannedTag> list_tags(const RepositoryName& name, DockerHub* hub, Workspace& workspace);

/// Whether the tag names indexes, profiles, referrers, a signature or a record, and no image.
bool is_bookkeeping(std::string_view tag);

/// Changes nothing. `hub` is null for any registry but Docker Hub.
PrunePlan plan_pruning(const RepositoryName& name, const RetentionPolicy& policy, DockerHub* hub,
                       Workspace& workspace);

/// Removes the plan's tags and then its manifests, sparing what has been tagged since.
void carry_out(const PrunePlan& plan, const RepositoryName& name, DockerHub* hub,
               Workspace& workspace);

/// The plan's manifests, without those that have come to be needed since. The tags in `expected`
/// are ignored while they have those digests.
std::vector<Digest> still_unneeded(const PrunePlan& plan,
                                   const std::map<std::string, Digest>& expected,
                                   const RepositoryName& name, DockerHub* hub,
                                   Workspace& workspace);

}  // namespace graft
