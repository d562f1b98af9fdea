#pragma once

#include <functional>
#include <optional>

#include "layers/content/content.hpp"
#include "store/store.hpp"

namespace graft {

/// Spares a large wheel or archive from being hashed, downloaded or inflated a second time. Small
/// ones are not worth remembering.
class FileCache {
public:
    static constexpr std::uint64_t kWorthKeeping = 16 * kMiB;

    /// `receive` keeps no file that is smaller than `least_kept`.
    explicit FileCache(const Store& store, std::uint64_t least_kept = kWorthKeeping);

    /// Opens a host file, and hashes it unless it is unchanged since it was hashed in this boot.
    [[nodiscard]] PinnedFile pin(const fs::path& path) const;

    /// Remembers the digest, since reading a file of a layer can take a pass over that layer.
    [[nodiscard]] Digest digest_of(const Content& content) const;

    /// Names the file in which the digests of a host directory's files may be remembered.
    [[nodiscard]] fs::path digest_memory(const fs::path& tree) const;

    /// Gives the key for a file that is known by its digest alone.
    static Digest key_of_content(const Digest& digest) {
        return Digest::of("file " + digest.hex());
    }

    /// Returns the file that was kept under `key`, if it is still intact.
    [[nodiscard]] std::optional<PinnedFile> find(const Digest& key, std::string name) const;

    /// Stores a stream in a file, which lasts at least until its last reader is gone. With a key it
    /// is kept, unless `approve` throws.
    [[nodiscard]] PinnedFile receive(
        Source& content, std::string name, const std::optional<Digest>& key,
        const std::function<void(const PinnedFile&)>& approve = {}) const;

    void forget(const Digest& key) const;

private:
    void remember(const Digest& state, const Digest& digest) const;

    fs::path directory_;
    fs::path scratch_;
    const Holds* holds_;
    std::uint64_t least_kept_;
};

}  // namespace graft
