#pragma once

#include "store/workspace.hpp"

namespace graft {

/// Finds the entries for a name or an id, and throws if there are none.
std::vector<CatalogEntry> require_entries(const std::string& name_or_id, const Store& store);

/// Names an image in the store, which borrows the layers that it lacks. `named` is the digest that
/// the name has in its registry, which is an index's if the image is one of several platforms.
void name_in_store(const Image& image, const Reference& name, const Digest& named,
                   const Store& store);

/// Adds a dangling image. `graft images` lists it under `origin`, without a tag.
void keep_without_name(const Image& image, const RepositoryName& origin, const Store& store);

std::vector<CatalogEntry> names_of(const Digest& image, const std::vector<CatalogEntry>& entries);
/// Keeps what Docker would list: each name, and one entry for each image that has none.
std::vector<CatalogEntry> names_and_dangling(const std::vector<CatalogEntry>& entries);

}  // namespace graft
