#pragma once

#include "layers/change/change_set.hpp"
#include "layers/codec/checkpoints.hpp"
#include "support/digest.hpp"
#include "support/secrets/leak_search.hpp"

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
void write_layer(const LayerMembers& members, Sink& blob, Sink& tar, std::size_t threads,
                 CheckpointLog* checkpoints = nullptr);

/// Throws, with `hint`, if a member's content, name, link target or attributes hold a secret.
void require_no_secret_in(const LayerMembers& members, const LeakSearch& secrets,
                          const std::string& hint);

}  // namespace graft
