#pragma once

#include <string_view>

#include "registry/remote/fetch_cache.hpp"
#include "store/store.hpp"
#include "support/os/claim.hpp"

namespace graft {

FetchCache fetch_cache_of(const Store& store);

/// Waits until no other user of the store is fetching this. Then look again whether it is needed.
Claim claim_fetch(const Digest& key, std::string_view what, const Store& store, Reporter& reporter);

}  // namespace graft
