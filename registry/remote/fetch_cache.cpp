#include "registry/remote/fetch_cache.hpp"

#include "support/http/retry.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/claim.hpp"

namespace graft {

fs::path FetchCache::partial(const Digest& key) const {
    return holds->hold(directory / (key.hex() + ".partial"));
}

std::string FetchCache::document(const Descriptor& blob, const Opener& fetch,
                                 Reporter& reporter) const {
    const Claim claim(ledger, Digest::of("document " + blob.digest.str()), blob.digest.brief(),
                      reporter);
    const fs::path path = holds->hold(directory / blob.digest.hex());
    std::string bytes = read_file_if_present(path).value_or("");
    if (bytes.size() != blob.size || Digest::of(bytes) != blob.digest) {
        bytes = with_refetches(reporter, [&] { return read_all(*fetch(), blob.size); });
        make_directories(directory);
        replace_file(path, bytes, Durability::Cache, 0600);
    }
    return bytes;
}

}  // namespace graft
