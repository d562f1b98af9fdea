#include "store/remove_image.hpp"

#include "store/collect_garbage.hpp"
#include "store/store_usage.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The trees of a borrowed base are worth keeping, so they are not listed.
std::vector<StoreEntry> entries_of_images(const std::vector<CatalogEntry>& images,
                                          const Store& store) {
    const StoreUsage usage = StoreUsage::of(images, store);
    std::vector<StoreEntry> entries;
    for (const Digest& blob : usage.blobs) {
        entries.push_back({.kind = EntryKind::Blob, .path = store.blobs().path_of(blob)});
        entries.push_back({.kind = EntryKind::Index, .path = store.seeks().directory_of(blob)});
    }
    for (const Digest& diff_id : usage.own_diff_ids) {
        for (const fs::path& trees : paths_in(store.home() / "trees")) {
            entries.push_back({.kind = EntryKind::Tree, .path = trees / diff_id.hex()});
        }
        for (const auto origin : {IndexCache::Origin::Read, IndexCache::Origin::Shared}) {
            entries.push_back(
                {.kind = EntryKind::Index, .path = store.indexes().path_of(diff_id, origin)});
        }
    }
    return entries;
}

/// Returns whether another job holds some of the files.
bool delete_files_of(RemovedImages& removed, const Store& store) {
    const Keepers keepers(store.catalog().entries(), ImagesKeep::Everything, store);
    std::vector<StoreEntry> entries =
        filtered(entries_of_images(removed.entries, store),
                 [&](const StoreEntry& entry) { return !keepers.of(entry); });
    for (StoreEntry& entry : entries) {
        entry.size = size_on_disk(entry.path);
    }
    const auto spared =
        delete_unneeded(entries, ImagesKeep::Everything, Seizure(*store.holds()), store);
    removed.freed = size_of(entries) - size_of(spared);
    return contains(spared, Keeper(), &StoreEntry::keeper);
}

}  // namespace

RemovedImages remove_images(const std::vector<Reference>& names, Workspace& workspace) {
    const Store& store = workspace.store();
    RemovedImages removed{.entries = store.catalog().remove(names)};
    const auto keep_files = [&](std::string_view reason) {
        workspace.reporter().warn("the image's files stay on disk: {}", reason);
    };
    try {
        if (delete_files_of(removed, store)) {
            keep_files("another graft is using them; 'graft gc --all' frees them later");
        }
    } catch (const Error& error) {
        keep_files(error.what());
    }
    return removed;
}

void free_files_of(const std::vector<CatalogEntry>& gone, const Store& store) {
    RemovedImages removed{.entries = gone};
    try {
        delete_files_of(removed, store);
    } catch (const Error&) {
        // Ignored: the files may be of another id mapping.
    }
}

}  // namespace graft
