#pragma once

#include "layers/change/change_set.hpp"
#include "support/digest.hpp"

namespace graft {

/// The facts about a layer that are known without reading any content.
struct LayerOutline {
    /// Members with the same key give the same layer.
    Digest key;
    std::uint64_t tar_size = 0;
};

LayerOutline outline_layer(const LayerMembers& members);

/// Writes the layer as a single gzip member to `blob`, and uncompressed to `tar`. Deflated zip
/// entries are spliced in, and inflated just once. `threads` does not change the bytes.
void write_layer(const LayerMembers& members, Sink& blob, Sink& tar, std::size_t threads);

}  // namespace graft
