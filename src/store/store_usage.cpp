#include "store/store_usage.hpp"

#include "store/local_repository.hpp"

namespace graft {

StoreUsage StoreUsage::of(const std::vector<CatalogEntry>& images, const Store& store) {
    StoreUsage usage;
    for (const CatalogEntry& entry : images) {
        const auto manifest = store.blobs().find_manifest(entry.digest);
        if (!manifest) {
            usage.is_complete = false;
            continue;
        }
        usage.blobs.insert(manifest->digest());
        for (const Descriptor& blob : manifest->blobs()) {
            if (store.blobs().has(blob)) {
                usage.blobs.insert(blob.digest);
            }
        }
        if (!store.blobs().has(manifest->config())) {
            usage.is_complete = false;
            continue;
        }
        for (const Layer& layer : load_image(open_local_blobs(store), *manifest).layers) {
            usage.diff_ids.insert(layer.diff_id);
            usage.layer_blobs.insert(layer.blob.digest);
            if (store.blobs().has(layer.blob)) {
                usage.own_diff_ids.insert(layer.diff_id);
            }
        }
    }
    return usage;
}

}  // namespace graft
