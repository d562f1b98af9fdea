#pragma once

#include <optional>
#include <vector>

#include "registry/image_config.hpp"
#include "registry/repository.hpp"

namespace graft {

/// Docker cannot pull an image with more layers.
inline constexpr std::size_t kMaxLayers = 125;
/// overlayfs takes no more layers than this.
inline constexpr std::size_t kMaxReadableLayers = 500;

struct Layer {
    Descriptor blob;
    /// The digest of the uncompressed tar.
    Digest diff_id;
    /// The repository that holds the blob.
    RepositoryPtr home;
};

/// An image as a value: its two small documents, and references to layers that stay where they are.
struct Image {
    Manifest manifest;
    ImageConfig config;
    /// The bottom layer comes first.
    std::vector<Layer> layers;

    [[nodiscard]] const Digest& digest() const { return manifest.digest(); }
    [[nodiscard]] std::uint64_t size() const;
};

/// Follows an index to the image for the wanted platform, or else this machine's, and reads its
/// config. An image for another platform than the one wanted is refused.
Image load_image(const RepositoryPtr& repository, const Manifest& manifest,
                 const std::optional<Platform>& wanted = std::nullopt);

Image scratch_image(const Platform& platform);

/// Writes a manifest for `config` and `layers` in one family of media types, since podman and CRI-O
/// reject a mixture: Docker's if `base` uses it and every layer is gzip, else OCI's.
Image assemble_image(const Image& base, ImageConfig config, std::vector<Layer> layers);

}  // namespace graft
