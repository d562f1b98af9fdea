#pragma once

#include <chrono>

#include "store/workspace.hpp"

namespace graft {

struct GarbagePolicy {
    /// Anything unused for this long is deleted, including images without a tag.
    std::optional<std::chrono::seconds> older_than;
    /// The least recently used entries are deleted until the store fits this size.
    std::optional<std::uint64_t> max_size;
    bool keeps_untagged_images = false;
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

/// Counts the blocks of a file or a tree. What is absent takes none.
std::uint64_t size_on_disk(const fs::path& path);

/// Spares what containers need, and the blobs and the unfetchable unpacked layers of tagged images.
/// Does nothing, and returns nothing, while another process is using the store.
std::optional<Collection> collect_garbage(const GarbagePolicy& policy, Workspace& workspace);

}  // namespace graft
