#pragma once

#include <string>

#include "registry/descriptor.hpp"
#include "support/os/holds.hpp"
#include "support/progress.hpp"
#include "support/stream.hpp"
#include "support/types.hpp"

namespace graft {

/// Keeps small blobs and unfinished downloads on disk.
struct FetchCache {
    fs::path directory;
    /// The file that each `Claim` locks.
    fs::path ledger;
    const Holds* holds = nullptr;

    /// Returns the file from which a `lasting_download` resumes.
    [[nodiscard]] fs::path partial(const Digest& key) const;
    /// Returns a small blob, and calls `fetch` only if it is not cached.
    [[nodiscard]] std::string document(const Descriptor& blob, const Opener& fetch,
                                       Reporter& reporter) const;
};

}  // namespace graft
