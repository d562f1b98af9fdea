#pragma once

#include <set>

#include "store/store.hpp"

namespace graft {

/// What some images have in the store.
struct StoreUsage {
    std::set<Digest> blobs;
    /// Of all their layers, and of those whose blobs are here.
    std::set<Digest> diff_ids;
    std::set<Digest> own_diff_ids;

    /// If not, an image has lost its manifest or its config, and may need any tree.
    bool is_complete = true;

    [[nodiscard]] bool may_need(const Digest& diff_id) const {
        return !is_complete || diff_ids.contains(diff_id);
    }

    static StoreUsage of(const std::vector<CatalogEntry>& images, const Store& store);
};

}  // namespace graft
