#pragma once

#include <vector>

#include "store/workspace.hpp"

namespace graft {

/// Takes names out of the store, all or none, and returns what they named. The blobs that no other
/// name needs are deleted too, with their indexes and trees, unless another process is using the
/// store.
std::vector<CatalogEntry> remove_images(const std::vector<Reference>& names, Workspace& workspace);

}  // namespace graft
