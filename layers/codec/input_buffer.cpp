#include "layers/codec/input_buffer.hpp"

#include <cstring>

#include "support/error.hpp"

namespace graft {

std::string_view InputBuffer::peek(std::size_t wanted) {
    const std::span<char> storage(storage_.get(), kBufferSize);
    if (unread_.empty()) {
        unread_ = source_->lend(storage);
        received_ += unread_.size();
    }
    while (!unread_.empty() && unread_.size() < wanted) {
        std::memmove(storage.data(), unread_.data(), unread_.size());
        const std::size_t count = source_->read(storage.subspan(unread_.size()));
        unread_ = {storage.data(), unread_.size() + count};
        received_ += count;
        if (count == 0) {
            break;
        }
    }
    return unread_;
}

std::size_t InputBuffer::read(std::span<char> buffer) {
    if (!unread_.empty()) {
        return take_front(unread_, buffer.size()).copy(buffer.data(), buffer.size());
    }
    const std::size_t count = source_->read(buffer);
    received_ += count;
    return count;
}

void throw_cut_short() {
    throw Error::damaged("the compressed data is cut short");
}

}  // namespace graft
