#pragma once

#include "runtime/rooted_directory.hpp"

namespace graft {

struct FileSpot {
    const RootedDirectory* root;
    /// The path is absolute and not normalised, since an ending of "/" or "/." has a meaning.
    std::string path;
};

struct CopyFilesOptions {
    /// Whether to follow the source if it is itself a link.
    bool follow_link = false;
    bool keep_owners = false;
};

/// Copies as `docker cp` does. No link on either side leads out of its root.
void copy_files(const FileSpot& from, const FileSpot& to, const CopyFilesOptions& options);

}  // namespace graft
