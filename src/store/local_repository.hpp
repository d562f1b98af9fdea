#pragma once

#include <cstdint>

#include "registry/image.hpp"
#include "registry/repository.hpp"
#include "store/store.hpp"

namespace graft {

/// What the store does about a layer that is somewhere else when an image is put into it.
enum class RemoteLayers : std::uint8_t {
    Borrow,  ///< Note where it is.
    Fetch,
};

/// Opens the store's images of one name as a repository.
RepositoryPtr open_local(const Store& store, RepositoryName name, RemoteLayers remote_layers);

/// Opens the store's blobs, for layers that belong to no named image yet.
RepositoryPtr open_local_blobs(const Store& store);

/// Stores an image's manifest and config, and returns an untagged entry that no catalog has yet.
CatalogEntry take_into_store(const Image& image, const RepositoryName& name, const Store& store);

}  // namespace graft
