#include "store/fetching.hpp"

namespace graft {

FetchCache fetch_cache_of(const Store& store) {
    return {.directory = store.home() / Store::kFetched, .ledger = store.home() / "claims"};
}

Claim claim_fetch(const Digest& key, std::string_view what, const Store& store,
                  Reporter& reporter) {
    return {fetch_cache_of(store).ledger, key, what, reporter};
}

}  // namespace graft
