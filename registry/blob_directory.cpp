#include "registry/blob_directory.hpp"

#include "support/error.hpp"

namespace graft {

BlobDirectory::BlobDirectory(const fs::path& root, fs::path staging, const Holds* holds)
    : blobs_(root / "blobs" / "sha256"), staging_(std::move(staging)), holds_(holds) {}

fs::path BlobDirectory::path_of(const Digest& digest) const {
    return holds_ != nullptr ? holds_->hold(blobs_ / digest.hex()) : blobs_ / digest.hex();
}

bool BlobDirectory::has(const Descriptor& blob) const {
    std::error_code error;
    return fs::file_size(path_of(blob.digest), error) == blob.size && !error;
}

SourcePtr BlobDirectory::open(const Descriptor& blob) const {
    const fs::path path = path_of(blob.digest);
    return verified(
        InputFile(path).open(), blob.digest, blob.size, path.string(),
        "delete that file (in the store, 'graft doctor --store' does), then build or copy the image again");
}

std::optional<Manifest> BlobDirectory::find_manifest(const Digest& digest) const {
    const fs::path path = path_of(digest);
    if (!path_exists(path)) {
        return std::nullopt;
    }
    return in_context(path.native(), [&] {
        const Descriptor blob{.digest = digest, .size = InputFile(path).size()};
        return Manifest::parse(read_all(*open(blob), kMaxManifestSize));
    });
}

void BlobDirectory::put(const Digest& digest, Source& content) const {
    AtomicFile file(staging_);
    copy_stream(content, file);
    file.commit(path_of(digest), Durability::Cache);
}

void BlobDirectory::put(const Manifest& manifest) const {
    StringSource bytes(manifest.bytes());
    put(manifest.digest(), bytes);
}

void BlobDirectory::sync(const Manifest& manifest) const {
    auto blobs = manifest.blobs();
    blobs.push_back(manifest.descriptor());
    for (const Descriptor& blob : blobs) {
        if (has(blob)) {
            InputFile(path_of(blob.digest)).sync();
        }
    }
    sync_directory(blobs_);
}

}  // namespace graft
