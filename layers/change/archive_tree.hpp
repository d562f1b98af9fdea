#pragma once

#include "layers/change/source_tree.hpp"
#include "layers/content/pinned_file.hpp"

namespace graft {

/// Lists a zip, or a tar that is plain or in gzip, zstd, xz or bzip2. Modes are kept, and a hard
/// link becomes a copy. A member that would leave the tree, by its name or through a link, is an
/// error. A tar's contents wait in a nameless file in `scratch`.
SourceTree read_archive(const PinnedFile& archive, const Exclusions& exclusions,
                        const fs::path& scratch);

/// A tar as it is, with owners, times, hard links and devices. Nothing if the file is no tar.
std::optional<SourceTree> read_if_tar(const Content& file, const fs::path& scratch);

}  // namespace graft
