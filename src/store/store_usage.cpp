#include "store/store_usage.hpp"

#include "store/local_repository.hpp"

namespace graft {

namespace {

void add(const Manifest& manifest, const Store& store, StoreUsage& held) {
    held.blobs.insert(manifest.digest());
    for (const Descriptor& blob : manifest.blobs()) {
        if (store.blobs().has(blob)) {
            held.blobs.insert(blob.digest);
        }
    }
    if (!store.blobs().has(manifest.config())) {
        held.is_complete = false;
        return;
    }
    for (const Layer& layer : load_image(open_local_blobs(store), manifest).layers) {
        held.diff_ids.insert(layer.diff_id);
        if (store.blobs().has(layer.blob)) {
            held.own_diff_ids.insert(layer.diff_id);
        }
    }
}

}  // namespace

StoreUsage StoreUsage::of(const std::vector<CatalogEntry>& images, const Store& store) {
    StoreUsage held;
    for (const CatalogEntry& entry : images) {
        if (const auto manifest = store.blobs().find_manifest(entry.digest)) {
            add(*manifest, store, held);
        } else {
            held.is_complete = false;
        }
    }
    return held;
}

}  // namespace graft
