#pragma once

#include <set>
#include <string>
#include <vector>

#include <optional>
#include "store/store.hpp"
#include "support/progress.hpp"

namespace graft {

struct StoreFault {
    std::string what;
    /// Empty if it was mended.
    std::string remedy;
};

struct StorePart {
    std::string name;
    std::size_t examined = 0;
    std::vector<StoreFault> faults;
};

/// Reads all that the store holds, and removes what is damaged, to be made or fetched again when it
/// is needed. No name is ever removed, nor the trees of `mounted`, which if it is unknown means
/// all. Nobody else may be in it.
std::vector<StorePart> mend_store(const Store& store,
                                  const std::optional<std::set<Digest>>& mounted,
                                  Reporter& reporter);

}  // namespace graft
