#include "store/remove_image.hpp"

#include "store/collect_garbage.hpp"
#include "store/store_usage.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

void delete_unneeded(RemovedImages& removed, const Store& store) {
    std::vector<CatalogEntry> remaining = store.catalog().entries();
    append(remaining, store.images_of_containers());
    const StoreUsage doomed = StoreUsage::of(removed.entries, store);
    const StoreUsage needed = StoreUsage::of(remaining, store);
    for (const Digest& blob : doomed.blobs) {
        if (!needed.blobs.contains(blob)) {
            removed.freed += size_on_disk(store.blobs().path_of(blob));
            remove_tree(store.blobs().path_of(blob));
            remove_tree(store.seeks().directory_of(blob));
        }
    }
    // The trees of a borrowed base are worth keeping.
    for (const Digest& diff_id : doomed.own_diff_ids) {
        if (!needed.may_need(diff_id)) {
            for (const fs::path& trees : paths_in(store.home() / "trees")) {
                removed.freed += size_on_disk(trees / diff_id.hex());
            }
            store.trees().remove(diff_id, store.scratch());
            store.indexes().remove(diff_id);
        }
    }
}

}  // namespace

RemovedImages remove_images(const std::vector<Reference>& names, Workspace& workspace) {
    Store& store = workspace.store();
    RemovedImages removed{.entries = store.catalog().remove(names)};
    const auto keep_files = [&](std::string_view reason) {
        workspace.reporter().warn("the image's files stay on disk: {}", reason);
    };
    const auto free_space = [&] {
        try {
            delete_unneeded(removed, store);
        } catch (const Error& error) {
            keep_files(error.what());
        }
    };
    if (!store.run_if_alone(free_space)) {
        keep_files("another graft is using the store; 'graft gc --all' frees them later");
    }
    return removed;
}

void free_files_of(const std::vector<CatalogEntry>& gone, Store& store) {
    RemovedImages removed{.entries = gone};
    try {
        store.run_if_alone([&] { delete_unneeded(removed, store); });
    } catch (const Error&) {
        // Ignored: the files may be of another id mapping.
    }
}

}  // namespace graft
