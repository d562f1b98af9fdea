#pragma once

#include "upstream/git/repository.hpp"

namespace graft {

/// Replaces the Git LFS pointers in a checkout of the repository with their content, and returns
/// their paths. Only those at or below `within` count, which are paths from the checkout's top.
///
/// The content comes from a local clone's own objects, or else through git-lfs. It throws, and
/// names the files, if some cannot be had.
std::vector<std::string> fill_lfs_files(const GitRepository& repository, const fs::path& checkout,
                                        const std::vector<std::string>& within);

}  // namespace graft
