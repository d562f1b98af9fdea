#pragma once

#include <cstdint>

#include "registry/image.hpp"
#include "registry/layer_tally.hpp"
#include "support/progress.hpp"

namespace graft {

inline constexpr std::size_t kParallelTransfers = 4;

enum class Placement : std::uint8_t { Present, Mounted, Absent };

/// Finds a blob at `destination`, or else tries to mount it from `home`. No bytes are moved.
Placement place_without_transfer(const Descriptor& blob, const Repository& home,
                                 Repository& destination, LayerTally& tally);

void count_as_sent(const Descriptor& blob, const Repository& destination, LayerTally& tally);

/// Streams a blob to `destination`, and counts it as sent.
void send_blob(const Descriptor& blob, const Opener& content, Repository& destination,
               LayerTally& tally);

/// Sends a blob from its home, unless `destination` has it or can mount it.
void copy_blob(const Descriptor& blob, Repository& home, Repository& destination,
               LayerTally& tally);

/// Sends whatever `destination` lacks of an image's layers and config.
void push_blobs(const Image& image, Repository& destination, Reporter& reporter);

/// Stores the manifest of an image whose blobs were sent. Some registries drop a blob that no
/// manifest has named for an hour, so any that has gone since is sent again.
void put_image(const Image& image, const std::string& tag, Repository& destination,
               Reporter& reporter);

/// Sends all that a manifest points to, byte for byte: for an index, every platform's image.
void copy_contents(const Manifest& manifest, Repository& source, Repository& destination,
                   Reporter& reporter);

}  // namespace graft
