#pragma once

#include <string_view>

#include "support/digest.hpp"
#include "support/handle.hpp"
#include "support/progress.hpp"
#include "support/types.hpp"

namespace graft {

/// A lock on fetching one thing, so that others wait and then find it done. The lock works among
/// threads and processes alike, and the kernel drops it if its process dies.
class Claim {
public:
    /// `ledger` is an empty file that all claims share. A note about waiting names `what`.
    Claim(const fs::path& ledger, const Digest& key, std::string_view what, Reporter& reporter);

private:
    Fd file_;
};

}  // namespace graft
