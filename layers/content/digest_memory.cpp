#include "layers/content/digest_memory.hpp"

#include "layers/content/file_state.hpp"
#include "support/os/atomic_file.hpp"
#include "support/text/encoding.hpp"

namespace graft {

// The file has each fingerprint with its digest, and then the digest of all that.
DigestMemory::DigestMemory(fs::path file) : file_(std::move(file)) {
    constexpr std::size_t kRawSize = 32;
    const std::string bytes = try_read_file(file_).value_or("");
    std::string_view pairs = std::string_view(bytes).substr(0, bytes.size() - kRawSize);
    if (pairs.size() % (2 * kRawSize) != 0 || !bytes.ends_with(Digest::of(pairs).raw())) {
        return;
    }
    while (!pairs.empty()) {
        const std::string_view fingerprint = take_front(pairs, kRawSize);
        earlier_.emplace_hint(earlier_.end(), fingerprint, take_front(pairs, kRawSize));
    }
}

Digest DigestMemory::digest_of(const fs::path& path) {
    const FileState before = FileState::of(path);
    const auto known = earlier_.find(before.fingerprint.raw());
    const bool is_known = known != earlier_.end();
    Digest digest = is_known ? Digest::parse("sha256:" + to_hex(known->second))
                             : Digest::of(*InputFile(path).open());
    if (is_known || (before.is_settled && FileState::of(path).fingerprint == before.fingerprint)) {
        const std::scoped_lock lock(mutex_);
        current_[before.fingerprint.raw()] = digest.raw();
    }
    return digest;
}

void DigestMemory::save() const {
    if (current_ == earlier_) {
        return;
    }
    std::string pairs;
    for (const auto& [fingerprint, digest] : current_) {
        pairs.append(fingerprint).append(digest);
    }
    make_directories(file_.parent_path());
    replace_file(file_, pairs + Digest::of(pairs).raw(), Durability::Cache);
}

}  // namespace graft
