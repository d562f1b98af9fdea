#pragma once

#include <chrono>

#include "store/workspace.hpp"

namespace graft {

struct GarbagePolicy {
    /// What has not been used for this long goes, images without a tag included.
    std::optional<std::chrono::seconds> older_than;
    /// Then what was used longest ago goes, until the rest fits.
    std::optional<std::uint64_t> max_size;
    bool dry_run = false;
};

struct Collection {
    std::size_t images = 0;
    /// Blobs, unpacked layers, indexes and downloads.
    std::size_t entries = 0;
    std::uint64_t freed = 0;
    /// Without the containers' own changes.
    std::uint64_t remaining = 0;
};

/// Spares the blobs of tagged images, all that a container needs, and an unpacked layer of a tagged
/// image that can no longer be fetched. It returns nothing, and does nothing, while another process
/// is using the store.
std::optional<Collection> collect_garbage(const GarbagePolicy& policy, Workspace& workspace);

}  // namespace graft
