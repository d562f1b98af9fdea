#pragma once

#include "layers/change/source_tree.hpp"

// Files of the host are hashed now, and must be unchanged when the layer is written. As in git, a
// file's mode becomes 0755 if its owner may execute it and 0644 if not, and a directory's 0755, so
// that the umask of whoever checked them out does not reach the digest.
namespace graft {

/// What is in a directory. Links inside it stay links.
SourceTree read_host_directory(const fs::path& directory, const Exclusions& exclusions = {});

/// Each of `paths` under its own name, at the top of the tree. A link among them is followed.
SourceTree read_host_paths(const std::vector<fs::path>& paths, const Exclusions& exclusions);

/// The host's paths that match a glob, which starts in `directory` unless it is absolute.
/// Throws if there are none.
std::vector<fs::path> match_host_paths(const fs::path& directory, const std::string& pattern);

}  // namespace graft
