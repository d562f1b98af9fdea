#pragma once

#include "recipe/build_rules.hpp"
#include "recipe/recipe.hpp"
#include "upstream/git/repository.hpp"
#include "upstream/git/tag.hpp"

namespace graft {

struct CheckoutRequest {
    GitUrl url;
    std::string commit;
    GitHistory history = GitHistory::Shallow;
    bool submodules = false;
    std::optional<GitTag> tag;
    bool accepts_lfs_pointers = false;
    BuildRules rules = kCurrentRules;
};

/// Fetches a commit and checks it out in `directory`, which must exist. Returns its commit time.
///
/// Two clones of one commit differ, so graft writes `.git` itself, from the request alone: a fixed
/// config, a detached HEAD, an index with no file times, and a single uncompressed pack. With
/// a tag, a shallow one also has the commits back to it, without their files.
UnixTime check_out(const CheckoutRequest& request, const fs::path& directory, Workspace& workspace);

/// Fetches the commit object alone, if the server allows that.
UnixTime fetch_commit_time(const GitUrl& url, const std::string& commit, Workspace& workspace);

}  // namespace graft
