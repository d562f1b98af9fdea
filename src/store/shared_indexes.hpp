#pragma once

#include <vector>

#include "store/workspace.hpp"

// An image's layer indexes, kept in a registry under the tag `graft-index-<format>-<manifest hex>`
// so that a fresh runner need not read the layers. Nothing here fails a build.
namespace graft {

/// Takes into the store whatever indexes `layers` lack from those shared for `image`, which may be
/// another image with layers in common. Returns whether all the layers now have one.
bool fetch_shared_indexes(const std::vector<Layer>& layers, Repository& repository,
                          const Digest& image, Workspace& workspace);

/// The same, from where the image itself is.
bool gather_indexes(const Image& image, Workspace& workspace);

/// Does nothing if they are shared already, or if the store lacks some.
void share_indexes(const Image& image, Repository& repository, Workspace& workspace);

/// What some indexes say: a `LayerIndex::digest` for each diff ID.
using IndexDigests = std::map<Digest, Digest>;

/// The indexes of the image's layers that the store still holds on trust.
IndexDigests indexes_on_trust(const Image& image, const Store& store);

/// The indexes that were shared with the image, and so those that it was built from. Any that equal
/// the store's own are left out.
IndexDigests indexes_shared_with(const Image& image, Repository& repository, Workspace& workspace);

/// Reads the layers that `trusted` names, if the store has not, and returns one whose index
/// differs.
std::optional<Layer> find_false_index(const IndexDigests& trusted, const Image& image,
                                      Workspace& workspace);

/// The image that a tag holds indexes for, in any format; nothing for any other tag.
std::optional<Digest> indexed_image(std::string_view tag);

}  // namespace graft
