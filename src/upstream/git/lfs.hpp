#pragma once

#include "upstream/git/repository.hpp"

namespace graft {

/// Replaces the Git LFS pointers at or below the paths `within` a checkout with their content, and
/// returns their paths. The content comes from a local clone's objects, or else through git-lfs.
/// Throws an error that names the files whose content cannot be had.
Strings fill_lfs_files(const GitRepository& repository, const fs::path& checkout,
                       const Strings& within);

}  // namespace graft
