#pragma once

#include <filesystem>
#include <string>

#include "registry/descriptor.hpp"
#include "support/progress.hpp"
#include "support/stream.hpp"

namespace graft {

/// What stays on disk of things that are otherwise only streamed.
struct FetchCache {
    std::filesystem::path directory;
    /// For a `Claim`.
    std::filesystem::path ledger;

    /// For a `lasting_download`.
    [[nodiscard]] std::filesystem::path partial(const Digest& key) const;
    /// A small blob, which `fetch` is asked for only if it is not here.
    [[nodiscard]] std::string document(const Descriptor& blob, const Opener& fetch,
                                       Reporter& reporter) const;
};

}  // namespace graft
