#include "layers/codec/input_buffer.hpp"

#include <algorithm>

namespace graft {

std::span<char> InputBuffer::peek(std::size_t wanted) {
    const std::span<char> storage(storage_.get(), kBufferSize);
    while (unread_.size() < wanted) {
        std::ranges::copy(unread_, storage.begin());
        const std::size_t count = source_->read(storage.subspan(unread_.size()));
        unread_ = storage.first(unread_.size() + count);
        if (count == 0) {
            break;
        }
    }
    return unread_;
}

std::size_t InputBuffer::read(std::span<char> buffer) {
    if (unread_.empty()) {
        return source_->read(buffer);
    }
    const std::size_t count = std::min(buffer.size(), unread_.size());
    std::ranges::copy(unread_.first(count), buffer.begin());
    consume(count);
    return count;
}

}  // namespace graft
