#pragma once

#include "registry/manifest.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/holds.hpp"

namespace graft {

/// Blobs in `ROOT/blobs/sha256`, named by their digests: the part that an OCI layout and the local
/// store have in common.
class BlobDirectory {
public:
    /// `staging` takes files that are still being written. With `holds`, each blob that is looked
    /// for is held.
    BlobDirectory(const fs::path& root, fs::path staging, const Holds* holds = nullptr);

    [[nodiscard]] fs::path path_of(const Digest& digest) const;
    [[nodiscard]] bool has(const Descriptor& blob) const;
    [[nodiscard]] SourcePtr open(const Descriptor& blob) const;
    [[nodiscard]] std::string read_range(const Descriptor& blob, const Extent& extent) const {
        return InputFile(path_of(blob.digest)).read_at(extent.offset, extent.size);
    }
    [[nodiscard]] std::optional<Manifest> find_manifest(const Digest& digest) const;

    /// `content` must verify its own bytes.
    void put(const Digest& digest, Source& content) const;
    void put(const Manifest& manifest) const;
    /// Flushes a manifest and its blobs to disk, which must precede naming it. `put` does not wait
    /// for the disk, because most blobs are only passing through.
    void sync(const Manifest& manifest) const;

private:
    fs::path blobs_;
    fs::path staging_;
    const Holds* holds_;
};

}  // namespace graft
