#pragma once

#include <chrono>

#include "store/workspace.hpp"

namespace graft {

struct GarbagePolicy {
    /// Anything unused for this long is deleted, including images without a tag.
    std::optional<std::chrono::seconds> older_than;
    /// The least recently used entries are deleted until the store fits this size.
    std::optional<std::uint64_t> max_size;
    /// Spares every image in the catalog, with all that has been fetched or unpacked for it.
    bool keeps_images = false;
    /// Spares the cache mounts and the downloads of builds.
    bool keeps_build_caches = false;
    bool dry_run = false;
};

struct Collection {
    std::size_t images = 0;
    /// Counts blobs, unpacked layers, indexes and downloads.
    std::size_t entries = 0;
    std::uint64_t freed = 0;
    /// This size excludes the containers' own changes.
    std::uint64_t remaining = 0;
};

struct Room {
    std::uint64_t total = 0;
    /// The part that no container needs.
    std::uint64_t reclaimable = 0;
};

/// Measures the blobs, unpacked layers and indexes of all images.
Room room_of_images(const Store& store);

/// Counts the blocks of a file or a tree. What is absent takes none.
std::uint64_t size_on_disk(const fs::path& path);

/// Spares what containers need, and the blobs and the unfetchable unpacked layers of tagged images.
/// Does nothing, and returns nothing, while another process is using the store.
std::optional<Collection> collect_garbage(const GarbagePolicy& policy, Workspace& workspace);

}  // namespace graft
