#pragma once

#include "layers/change/source_tree.hpp"

// Files of the host are hashed now, and must be unchanged when the layer is written. As in git, a
// file's mode becomes 0755 if its owner may execute it and 0644 if not, and a directory's 0755, so
// that the umask of whoever checked them out does not reach the digest.
namespace graft {

/// What to do with a file or directory that is more private than the directory that it is in.
enum class PrivateFiles : std::uint8_t {
    Ignore,  ///< Give it the usual mode: the files are for no image, or are not the user's.
    Refuse,
    Keep,  ///< Only its owner may read it.
};

struct HostFilter {
    PathPatterns exclusions;
    /// The walk leaves these host paths out wherever it meets them.
    std::vector<fs::path> skipped;
    PrivateFiles private_files = PrivateFiles::Ignore;
    /// An optional file for a `DigestMemory`.
    fs::path digest_memory;

    [[nodiscard]] bool skips(const fs::path& path) const;
    /// `path` is relative to the directory `top`.
    [[nodiscard]] bool skips_parent_of(const fs::path& top, const ImagePath& path) const;
};

/// Links inside the directory stay links.
SourceTree read_host_directory(const fs::path& directory, const HostFilter& filter = {});

/// Lists one file under its own name. A link is followed.
SourceTree read_host_file(const fs::path& file, const HostFilter& filter);

/// Lists only `paths`, which are relative to `directory`.
SourceTree read_host_paths(const fs::path& directory, const std::vector<ImagePath>& paths,
                           const HostFilter& filter);

/// Lists a glob's matches, by their paths below its last directory without wildcards.
SourceTree read_host_glob(const fs::path& directory, const std::string& pattern,
                          const HostFilter& filter);

/// A relative glob starts in `directory`. Throws if nothing matches.
std::vector<fs::path> match_host_paths(const fs::path& directory, const std::string& pattern);

/// Like `read_host_directory`, but the contents are copied, so that the directory can go at once.
SourceTree spool_host_directory(const fs::path& directory, const fs::path& scratch);

}  // namespace graft
