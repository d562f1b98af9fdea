#pragma once

#include <string>
#include <vector>

#include "store/store.hpp"
#include "store/store_usage.hpp"
#include "support/progress.hpp"

namespace graft {

struct StoreFault {
    std::string what;
    /// Empty if the fault was mended.
    std::string remedy;
};

struct StorePart {
    std::string name;
    std::size_t examined = 0;
    std::vector<StoreFault> faults;
};

/// The trees that containers need. By default they may need any.
struct TreeUsers {
    StoreUsage running{.is_complete = false};
    StoreUsage all{.is_complete = false};
};

/// Reads all that the store holds, and removes what is damaged, to be made or fetched again when it
/// is needed. No name is ever removed, nor a tree that is mounted. Nobody else may be in the store.
std::vector<StorePart> mend_store(const Store& store, const TreeUsers& users, Reporter& reporter);

}  // namespace graft
