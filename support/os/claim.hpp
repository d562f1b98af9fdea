#pragma once

#include <filesystem>
#include <string_view>

#include "support/digest.hpp"
#include "support/handle.hpp"
#include "support/progress.hpp"

namespace graft {

/// The right to fetch one thing, which others wait for, so that they find it done. It holds among
/// threads and processes alike, and the kernel drops it if its process dies.
class Claim {
public:
    /// `ledger` is an empty file that all claims share. `what` is for telling the user of a wait.
    Claim(const std::filesystem::path& ledger, const Digest& key, std::string_view what,
          Reporter& reporter);

private:
    Fd file_;
};

}  // namespace graft
