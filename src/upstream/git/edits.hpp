#pragma once

#include <set>

#include "layers/change/host_tree.hpp"
#include "upstream/git/repository.hpp"

namespace graft {

/// How a checkout on this host differs from its HEAD, apart from the files that git ignores.
struct GitEdits {
    /// Every path that was changed, added or deleted.
    std::set<ImagePath> touched;
    /// The touched paths that still exist.
    SourceTree files;
    /// The paths of those files that git does not know.
    Strings untracked;

    [[nodiscard]] Digest digest() const;
    /// `directory` must hold the files of the same HEAD.
    void apply_to(const ImagePath& directory, Owner owner, ChangeSet& changes) const;
};

/// Finds no edits unless `url` is a checkout on this host. A submodule's edits are its differences
/// from the commit that HEAD has for it.
GitEdits read_git_edits(const GitUrl& url, const HostFilter& filter, bool with_submodules,
                        Reporter& reporter);

}  // namespace graft
