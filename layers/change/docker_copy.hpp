#pragma once

#include "layers/change/source_tree.hpp"

// The rules of a Dockerfile's COPY, for files of a context and of an image alike.
namespace graft {

/// A file or directory that a source pattern matched.
struct CopySource {
    /// A directory's contents, or else the one file under its name.
    SourceTree files;
    std::string name;
    bool is_directory = false;
    /// A tar's members keep their modes, and no link leads them out of the destination.
    bool is_tar = false;
};

/// Fills in the content and the inode of a regular file, given its real path.
using ContentFinder = std::function<void(const ImagePath&, SourceFile&)>;

/// A link that is named or matched is followed, and never out of `files`. A wildcard may match
/// nothing, but a plain name must exist.
std::vector<CopySource> select_sources(const MergedView& files, const Strings& patterns,
                                       const ContentFinder& find_content);

struct CopyTarget {
    ImagePath path;
    /// True if the path ended in a slash, so that a single file goes into it.
    bool is_directory = false;
    /// The values of `--chown` and `--chmod`. Without them, files keep their own.
    std::string owner;
    std::optional<std::uint32_t> mode;
};

void place_sources(const std::vector<const CopySource*>& sources, const CopyTarget& target,
                   ChangeSet& changes);

}  // namespace graft
