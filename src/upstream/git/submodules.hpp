#pragma once

#include "upstream/git/repository.hpp"

namespace graft {

struct Submodule {
    std::string name;
    std::string path;
    std::string commit;
    /// The URL is as `.gitmodules` spells it, and may be relative.
    std::string url;
    /// True if `.gitmodules` says `update = none`.
    bool is_turned_off = false;
};

/// Lists a commit's submodules. Like `git clone`, it skips any that `.gitmodules` does not name.
std::vector<Submodule> list_submodules(const GitRepository& repository, const std::string& commit);

/// Where to fetch a submodule's commit. A local clone's own copy is best, since it needs no network
/// and may have commits that were never pushed.
GitUrl source_of(const Submodule& submodule, const GitUrl& parent);

}  // namespace graft
