#pragma once

#include <set>

#include "store/store.hpp"

namespace graft {

/// What some images have in the store.
struct Holdings {
    std::set<Digest> blobs;
    /// Of all their layers, and of those whose blobs are here.
    std::set<Digest> diff_ids;
    std::set<Digest> own_diff_ids;

    static Holdings of(const std::vector<CatalogEntry>& images, const Store& store);
};

}  // namespace graft
