#pragma once

#include <vector>

#include "store/workspace.hpp"

namespace graft {

/// Removes all of the names or none, and returns their entries. Unless another process is using the
/// store, the blobs, indexes and trees that no other name needs are deleted too.
std::vector<CatalogEntry> remove_images(const std::vector<Reference>& names, Workspace& workspace);

}  // namespace graft
