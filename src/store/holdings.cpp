#include "store/holdings.hpp"

#include "store/local_repository.hpp"

namespace graft {

Holdings Holdings::of(const std::vector<CatalogEntry>& images, const Store& store) {
    Holdings held;
    for (const CatalogEntry& entry : images) {
        const auto manifest = store.blobs().find_manifest(entry.digest);
        if (!manifest) {
            continue;
        }
        held.blobs.insert({entry.digest, manifest->config().digest});
        for (const Layer& layer : load_image(open_local_blobs(store), *manifest).layers) {
            held.diff_ids.insert(layer.diff_id);
            if (store.blobs().has(layer.blob)) {
                held.blobs.insert(layer.blob.digest);
                held.own_diff_ids.insert(layer.diff_id);
            }
        }
    }
    return held;
}

}  // namespace graft
