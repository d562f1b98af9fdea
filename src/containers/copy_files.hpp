#pragma once

#include "runtime/rooted_directory.hpp"

namespace graft {

struct FileSpot {
    const RootedDirectory* root;
    /// Absolute, and as it was typed: an ending of "/" or "/." has a meaning.
    std::string path;
};

struct CopyFilesOptions {
    /// If the source itself is a link.
    bool follow_link = false;
    bool keep_owners = false;
};

/// As `docker cp`. No link on either side leads out of its root.
void copy_files(const FileSpot& from, const FileSpot& to, const CopyFilesOptions& options);

}  // namespace graft
