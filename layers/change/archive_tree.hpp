#pragma once

#include "layers/change/source_tree.hpp"
#include "layers/content/content.hpp"

namespace graft {

/// Lists a zip, or a tar that is plain or in gzip, zstd, xz or bzip2. Modes are kept, and a hard
/// link becomes a copy. A member that would leave the tree, by its name or through a link, is an
/// error. A tar's contents wait in a nameless file in `scratch`.
SourceTree read_archive(const PinnedFile& archive, const PathPatterns& exclusions,
                        const fs::path& scratch);

/// Lists a tar with its owners, times, hard links and devices. Returns nothing for any other file.
std::optional<SourceTree> read_if_tar(const Content& file, const fs::path& scratch);

}  // namespace graft
