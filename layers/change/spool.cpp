#include "layers/change/spool.hpp"

namespace graft {

Content Spool::add(Source& content) {
    Sha256 hash;
    TeeSource hashed(content, hash);
    const std::uint64_t offset = size_;
    const std::uint64_t size = copy_stream(hashed, writer_);
    size_ += size;
    return {.size = size,
            .identity = hash.finish().hex(),
            .open = [reader = reader_, offset, size] { return reader->open(offset, size); }};
}

}  // namespace graft
