#pragma once

#include <vector>

#include "store/workspace.hpp"

namespace graft {

struct RemovedImages {
    std::vector<CatalogEntry> entries;
    std::uint64_t freed = 0;
};

/// Removes all of the names or none. Unless another process is using the
/// store, the blobs, indexes and trees that no other name needs are deleted too.
RemovedImages remove_images(const std::vector<Reference>& names, Workspace& workspace);

/// Does that second part for images that nothing lists any more. What it cannot delete is left for
/// `gc`.
void free_files_of(const std::vector<CatalogEntry>& gone, Store& store);

}  // namespace graft
