#include "layers/codec/block_inflater.hpp"

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <new>

#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr std::size_t kWindow = 32 * kKiB;

[[noreturn]] void throw_corrupt() {
    throw Error(ErrorKind::Damaged, "the compressed data is corrupt");
}

/// ISA-L accepts incomplete Huffman codes, which zlib and Go refuse. A layer with one would pass
/// its checks and then fail every pull, so zlib reads each block's header too.
class BlockHeaderCheck : NonMovable {
public:
    BlockHeaderCheck() {
        if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~BlockHeaderCheck() { inflateEnd(&stream_); }

    bool refuses(unsigned first_bits, unsigned count, std::span<const char> rest) {
        inflateReset(&stream_);
        inflatePrime(&stream_, static_cast<int>(count), static_cast<int>(first_bits));
        unsigned char nothing = 0;
        stream_.next_in = as_unsigned(rest.data());
        stream_.avail_in = static_cast<uInt>(rest.size());
        stream_.next_out = &nothing;
        stream_.avail_out = 0;
        return ::inflate(&stream_, Z_TREES) == Z_DATA_ERROR;
    }

private:
    z_stream stream_{};
};

}  // namespace

BlockInflater::BlockInflater(Sink& plain)
    : plain_(&plain),
      state_(std::make_unique_for_overwrite<inflate_state>()),
      output_(std::make_unique_for_overwrite<char[]>(kWindow + kBufferSize)) {
    isal_inflate_init(state_.get());
}

BlockInflater::~BlockInflater() = default;

void BlockInflater::begin(std::span<const char> input, unsigned bit) {
    const unsigned first_bits = (static_cast<unsigned char>(input.front()) >> bit) | 1U;
    thread_local BlockHeaderCheck checker;
    if (checker.refuses(first_bits, 8 - bit, input.subspan(1))) {
        throw_corrupt();
    }
    isal_inflate_reset(state_.get());
    isal_inflate_set_dict(state_.get(), as_unsigned(output_.get()),
                          static_cast<std::uint32_t>(filled_));
    state_->read_in = first_bits;
    state_->read_in_length = static_cast<std::int32_t>(8 - bit);
}

std::size_t BlockInflater::inflate(std::span<char> input) {
    const std::span<char> output(output_.get(), kWindow + kBufferSize);
    state_->next_in = as_unsigned(input.data());
    state_->avail_in = static_cast<std::uint32_t>(input.size());
    for (bool is_starved = false; !has_ended() && !is_starved;) {
        throw_if_cancelled();
        if (output.size() - filled_ < 2 * kWindow) {
            std::ranges::copy(output.first(filled_).last(kWindow), output.begin());
            filled_ = kWindow;
        }
        const std::span<char> room = output.subspan(filled_);
        state_->next_out = as_unsigned(room.data());
        state_->avail_out = static_cast<std::uint32_t>(room.size());
        if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) {
            throw_corrupt();
        }
        const std::size_t count = room.size() - state_->avail_out;
        plain_->write({room.data(), count});
        filled_ += count;
        is_starved = state_->avail_in == 0 && count == 0;
    }
    return input.size() - state_->avail_in;
}

bool BlockInflater::has_ended() const {
    return state_->block_state == ISAL_BLOCK_FINISH;
}

std::size_t BlockInflater::unused_bits() const {
    return static_cast<std::size_t>(state_->read_in_length);
}

}  // namespace graft
