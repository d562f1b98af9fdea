#pragma once

#include <vector>

#include "store/workspace.hpp"

// An image's layer indexes, kept in a registry under the tag `graft-index-<format>-<manifest hex>`
// so that a fresh runner need not read the layers. Nothing here fails a build. A layout gets no
// such tag, which would make `oci:DIR` ambiguous.
namespace graft {

/// Takes into the store whatever indexes `layers` lack from those shared for `image`, which may be
/// another image with layers in common. Returns whether all the layers now have one.
bool fetch_shared_indexes(const std::vector<Layer>& layers, Repository& repository,
                          const Digest& image, Workspace& workspace);

/// Calls `fetch_shared_indexes` for each repository that the image's layers come from.
bool gather_indexes(const Image& image, Workspace& workspace);

/// Does nothing if the indexes are shared already, or if the store lacks some.
void share_indexes(const Image& image, Repository& repository, Workspace& workspace);

/// Maps diff IDs to the `LayerIndex::digest` of their indexes.
using IndexDigests = std::map<Digest, Digest>;

/// Lists the indexes of the image's layers that the store still holds on trust.
IndexDigests indexes_on_trust(const Image& image, const Store& store);

/// Lists the shared indexes that the image was built from, except any that equal the store's own.
IndexDigests indexes_shared_with(const Image& image, Repository& repository, Workspace& workspace);

/// Reads any unread layers that `trusted` names, and returns one whose true index differs.
std::optional<Layer> find_false_index(const IndexDigests& trusted, const Image& image,
                                      Workspace& workspace);

/// Returns the image whose indexes a tag holds, in any format, or nothing for any other tag.
std::optional<Digest> indexed_image(std::string_view tag);

}  // namespace graft
