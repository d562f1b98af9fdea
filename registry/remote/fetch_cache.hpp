#pragma once

#include <filesystem>
#include <string>

#include "registry/descriptor.hpp"
#include "support/progress.hpp"
#include "support/stream.hpp"

namespace graft {

/// Keeps small blobs and unfinished downloads on disk.
struct FetchCache {
    std::filesystem::path directory;
    /// The file that each `Claim` locks.
    std::filesystem::path ledger;

    /// Returns the file from which a `lasting_download` resumes.
    [[nodiscard]] std::filesystem::path partial(const Digest& key) const;
    /// Returns a small blob, and calls `fetch` only if it is not cached.
    [[nodiscard]] std::string document(const Descriptor& blob, const Opener& fetch,
                                       Reporter& reporter) const;
};

}  // namespace graft
