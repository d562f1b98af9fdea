#pragma once

#include <nlohmann/json_fwd.hpp>

#include "store/inventory.hpp"

// How `gc` and `df` say who keeps the store's entries.

namespace graft {

struct KeptRoom {
    /// Such as "the image app:1" or "running jobs".
    std::string keeper;
    std::uint64_t size = 0;
};

/// The largest share comes first. An entry that several need counts for one of them.
std::vector<KeptRoom> room_by_keeper(const std::vector<StoreEntry>& entries, const fs::path& home);

void to_json(nlohmann::json& json, const KeptRoom& room);

}  // namespace graft
