#pragma once

#include "layers/change/file_mode.hpp"
#include "layers/change/source_tree.hpp"

// The rules of a Dockerfile's COPY, for files of a context and of an image alike.
namespace graft {

/// A file or directory that a source pattern matched.
struct CopySource {
    /// A directory's contents, or else the one file under its name.
    SourceTree files;
    std::string name;
    bool is_directory = false;
    /// A tar's members keep their modes and replace whatever is in their way, and no link leads
    /// them out of the destination.
    bool is_tar = false;

    /// Bytes that change with any of the files.
    [[nodiscard]] std::string identity() const {
        return digest_of(files).raw() + (is_directory ? "directory" : "file");
    }

    static CopySource of_file(const std::string& name, std::uint32_t mode, const Content& content);
};

/// Fills in the content and the inode of a regular file, given its real path.
using ContentFinder = std::function<void(const ImagePath&, SourceFile&)>;

struct SourceChoice {
    Strings patterns;
    /// The values of `--exclude`, which start in each directory that a pattern has matched.
    Strings exclusions;
    /// With `--parents`, a match keeps its path from the root, or from a "/./" in its pattern.
    bool keeps_parents = false;
};

/// A link that is named or matched is followed, and never out of `files`. A wildcard may match
/// nothing, but a plain name must exist.
std::vector<CopySource> select_sources(const MergedView& files, const SourceChoice& choice,
                                       const ContentFinder& find_content);

struct CopyTarget {
    ImagePath path;
    /// True if the path ended in a slash, so that a single file goes into it.
    bool is_directory = false;
    /// The values of `--chown` and `--chmod`. Without them, files keep their own.
    std::string owner;
    std::optional<FileMode> mode;
    /// With `--link`, files are placed as in an empty image, and then replace whatever is in their
    /// way.
    bool is_linked = false;
};

void place_sources(const std::vector<const CopySource*>& sources, const CopyTarget& target,
                   ChangeSet& changes);

}  // namespace graft
