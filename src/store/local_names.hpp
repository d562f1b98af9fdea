#pragma once

#include "store/workspace.hpp"

namespace graft {

/// Finds the entries for a name or an id, and throws if there are none.
std::vector<CatalogEntry> require_entries(const std::string& name_or_id, const Store& store);

/// Names an image in the store, which borrows the layers that it lacks. `named` is the digest that
/// the name has in its registry, which is an index's if the image is one of several platforms.
void name_in_store(const Image& image, const Reference& name, const Digest& named,
                   const Store& store);

}  // namespace graft
