#pragma once

#include "upstream/git/repository.hpp"

namespace graft {

struct Submodule {
    std::string name;
    std::string path;
    std::string commit;
    /// As `.gitmodules` spells it.
    std::string url;
    /// `update = none`
    bool is_turned_off = false;
};

/// Those of a commit that `.gitmodules` lists. Like `git clone`, it passes over any other.
std::vector<Submodule> list_submodules(const GitRepository& repository, const std::string& commit);

/// Where to fetch a submodule's commit. A local clone's own copy is best, since it needs no network
/// and may have commits that were never pushed.
GitUrl source_of(const Submodule& submodule, const GitUrl& parent);

}  // namespace graft
