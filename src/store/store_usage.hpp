#pragma once

#include <set>

#include "store/store.hpp"

namespace graft {

/// The blobs and layers that a set of images needs from the store.
struct StoreUsage {
    std::set<Digest> blobs;
    /// `own_diff_ids` has only the layers whose blobs are in the store.
    std::set<Digest> diff_ids;
    std::set<Digest> own_diff_ids;
    /// The blobs of all layers, wherever they are.
    std::set<Digest> layer_blobs;

    /// False if an image has lost its manifest or its config, and so may need any tree.
    bool is_complete = true;

    [[nodiscard]] bool may_need(const Digest& diff_id) const {
        return !is_complete || diff_ids.contains(diff_id);
    }

    static StoreUsage of(const std::vector<CatalogEntry>& images, const Store& store);
};

}  // namespace graft
