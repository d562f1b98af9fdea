#include "store/remove_image.hpp"

#include <fmt/core.h>

#include <set>

namespace graft {
namespace {

struct Contents {
    std::set<Digest> blobs;
    /// Of the layers whose blobs are in the store. A borrowed base's trees are worth keeping.
    std::set<Digest> diff_ids;
};

Contents contents_of(const std::vector<CatalogEntry>& entries, const Store& store) {
    Contents contents;
    for (const CatalogEntry& entry : entries) {
        const auto manifest = store.blobs().find_manifest(entry.digest);
        if (!manifest) {
            continue;
        }
        const Image image = load_image(open_local_blobs(store), *manifest);
        contents.blobs.insert({entry.digest, manifest->config().digest});
        for (const Layer& layer : image.layers) {
            if (store.blobs().has(layer.blob)) {
                contents.blobs.insert(layer.blob.digest);
                contents.diff_ids.insert(layer.diff_id);
            }
        }
    }
    return contents;
}

void delete_unneeded(const std::vector<CatalogEntry>& removed, const Store& store) {
    const Contents doomed = contents_of(removed, store);
    const Contents needed = contents_of(store.catalog().entries(), store);
    for (const Digest& blob : doomed.blobs) {
        if (!needed.blobs.contains(blob)) {
            remove_tree(store.blobs().path_of(blob));
        }
    }
    for (const Digest& diff_id : doomed.diff_ids) {
        if (!needed.diff_ids.contains(diff_id)) {
            store.trees().remove(diff_id, store.scratch());
            store.indexes().remove(diff_id);
        }
    }
}

}  // namespace

std::vector<CatalogEntry> remove_images(const std::vector<Reference>& names, Workspace& workspace) {
    Store& store = workspace.store();
    std::vector<CatalogEntry> removed = store.catalog().remove(names);
    const auto keep_files = [&](std::string_view reason) {
        workspace.reporter().warn(fmt::format("the image's files stay on disk: {}", reason));
    };
    const auto free_space = [&] {
        best_effort([&] { delete_unneeded(removed, store); },
                    [&](const Error& error) { keep_files(error.what()); });
    };
    if (!store.run_if_alone(free_space)) {
        keep_files("another graft is using the store");
    }
    return removed;
}

}  // namespace graft
