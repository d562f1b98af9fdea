#pragma once

#include "layers/change/source_tree.hpp"

namespace graft {

enum class FileTimes : std::uint8_t { Kept, Now };

/// Writes a tree into a directory of the host, as this user's files with no set-id bits. It merges
/// with directories that are there, and replaces files and links, so it never follows one. Only
/// files, directories and links are written.
void write_tree(const SourceTree& tree, const fs::path& directory, FileTimes times);

}  // namespace graft
