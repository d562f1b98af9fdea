#pragma once

#include <vector>

#include "store/workspace.hpp"

namespace graft {

/// Takes a name out of the store, and returns what it named. The blobs that no other name needs
/// are deleted too, with their indexes and trees, unless another process is using the store.
std::vector<CatalogEntry> remove_image(const RepositoryName& name, const Selector& selector,
                                       Workspace& workspace);

}  // namespace graft
