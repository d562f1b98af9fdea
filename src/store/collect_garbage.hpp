#pragma once

#include <chrono>

#include "store/inventory.hpp"
#include "store/workspace.hpp"

namespace graft {

struct GarbagePolicy {
    /// Anything unused for this long is deleted, including images without a tag.
    std::optional<std::chrono::seconds> older_than;
    /// The least recently used entries and nameless images are deleted until the store fits this
    /// size.
    std::optional<std::uint64_t> max_size;
    /// Spares every image in the catalog, with all that has been fetched or unpacked for it.
    bool keeps_images = false;
    /// Spares the cache mounts and the downloads of builds.
    bool keeps_build_caches = false;
    bool dry_run = false;

    [[nodiscard]] ImagesKeep images_keep() const {
        return keeps_images ? ImagesKeep::Everything : ImagesKeep::Blobs;
    }
};

struct Collection {
    /// Counts the images without a tag that were dropped.
    std::size_t images = 0;
    std::vector<StoreEntry> removed;
    /// An entry has no keeper if only the policy spared it.
    std::vector<StoreEntry> remaining;
};

std::uint64_t size_of(const std::vector<StoreEntry>& entries);

/// Spares what other processes hold, what containers need, and the blobs and the unfetchable
/// unpacked layers of tagged images. This process must have no further use for the store's entries.
Collection collect_garbage(const GarbagePolicy& policy, Workspace& workspace);

/// Deletes those of the entries that no other process holds and that nothing needs now, and returns
/// the others with their keepers. It ends the seizure.
std::vector<StoreEntry> delete_unneeded(const std::vector<StoreEntry>& entries, ImagesKeep keep,
                                        const Seizure& seizure, const Store& store);

}  // namespace graft
