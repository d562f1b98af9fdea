#pragma once

#include "recipe/recipe.hpp"
#include "upstream/git_repository.hpp"

namespace graft {

struct CheckoutRequest {
    GitUrl url;
    std::string commit;
    GitHistory history = GitHistory::Shallow;
    bool submodules = false;
};

/// Fetches a commit and checks it out in `directory`, which must exist. Returns its commit time.
///
/// Two clones of one commit differ, so graft writes `.git` itself, from the commit alone: a fixed
/// config, a detached HEAD, an index with no file times, and a single uncompressed pack.
UnixTime check_out(const CheckoutRequest& request, const fs::path& directory, Workspace& workspace);

/// Fetches the commit object alone, if the server allows that.
UnixTime fetch_commit_time(const GitUrl& url, const std::string& commit, Workspace& workspace);

}  // namespace graft
