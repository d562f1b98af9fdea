#pragma once

#include <optional>

#include "store/workspace.hpp"

namespace graft {

struct CopyOptions {
    /// Picks one image of a multi-platform index. Without it the index is copied whole, except into
    /// the store, which takes this machine's image.
    std::optional<Platform> platform;
    bool share_indexes = true;
};

/// Copies byte for byte, so the digest stays the same, and returns that digest. Layers that have to
/// move are indexed as they pass.
Digest copy_image(const Location& from, const Location& to, const CopyOptions& options,
                  Workspace& workspace);

struct Pull {
    /// The digest that the name has in its registry.
    Digest digest;
    /// False if the store had the whole image under that name already.
    bool is_new = false;
};

/// Fetches and indexes all of an image's layers, and gives it the same name in the store.
Pull pull_image(const Reference& name, const std::optional<Platform>& platform,
                Workspace& workspace);

/// Asks a registry to mount those layers of a local image that the store has pulled from it, which
/// spares their upload.
void mount_pulled_layers(const Image& image, Repository& destination, Workspace& workspace);

}  // namespace graft
