#pragma once

#include <vector>

#include "store/workspace.hpp"

namespace graft {

struct RemovedImages {
    std::vector<CatalogEntry> entries;
    std::uint64_t freed = 0;
};

/// Removes all of the names or none. The blobs, indexes and trees that no other name
/// and no other process needs are deleted too. This process gives up its own holds.
RemovedImages remove_images(const std::vector<Reference>& names, Workspace& workspace);

/// Does that second part for images that nothing lists any more. What it cannot delete is left for
/// `gc`.
void free_files_of(const std::vector<CatalogEntry>& gone, const Store& store);

}  // namespace graft
