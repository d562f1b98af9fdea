#pragma once

#include <mutex>

#include "layers/change/host_tree.hpp"
#include "recipe/checks/suite.hpp"
#include "resolve/sources.hpp"

namespace graft {

/// Finds the files of mounts. A commit is fetched once, whichever threads ask.
class MountSources {
public:
    /// Neither the store nor `own_paths` are ever copied.
    MountSources(std::vector<fs::path> own_paths, Workspace& workspace);

    /// Makes the copies in `directory`, but for those that are there already. An optional mount
    /// with no source is left out.
    std::vector<Volume> place(const std::vector<CheckMount>& mounts, const fs::path& directory,
                              const std::optional<Owner>& owner);

    /// Hashes what a copy would hold. Host mounts and git mounts have no digest.
    std::optional<Digest> digest_of_copy(const CheckMount& mount);

private:
    struct Files {
        SourceTree tree;
        bool is_single_file = false;
    };

    std::optional<fs::path> locate(const CheckMount& mount);
    std::optional<Files> read(const CheckMount& mount);

    HostFilter filter_;
    std::mutex mutex_;
    Sources sources_;
};

}  // namespace graft
