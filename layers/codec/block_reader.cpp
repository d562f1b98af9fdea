#include "layers/codec/block_reader.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "layers/codec/input_buffer.hpp"
#include "layers/codec/window.hpp"
#include "layers/codec/zlib_inflater.hpp"
#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLongestHeader = 320;
/// How many bytes past a block's end ISA-L may have taken.
constexpr std::size_t kOverrun = 8;
constexpr std::size_t kOutputSize = kWindowSize + kBufferSize;

[[noreturn]] void throw_corrupt() {
    throw Error::damaged("the compressed data is corrupt");
}

/// Returns whether any of the bits was set.
bool clear_bits(char& byte, unsigned mask) {
    const auto before = static_cast<unsigned char>(byte);
    byte = static_cast<char>(before & ~mask);
    return (before & mask) != 0;
}

}  // namespace

BlockReader::BlockReader(Source& input, Sink* joinable)
    : input_(&input),
      joinable_(joinable),
      state_(std::make_unique_for_overwrite<inflate_state>()),
      storage_(std::make_unique_for_overwrite<char[]>(kBufferSize)),
      output_(std::make_unique_for_overwrite<char[]>(kOutputSize)) {
    isal_inflate_init(state_.get());
}

BlockReader::~BlockReader() = default;

void BlockReader::start_stream(std::string_view window, unsigned bit) {
    produced_ = window.copy(output_.get(), kWindowSize);
    bit_ = bit;
}

bool BlockReader::begin_block() {
    read_ahead(kLongestHeader);
    if (ahead().empty()) {
        throw_cut_short();
    }
    // ISA-L accepts incomplete Huffman codes, which zlib and Go refuse. A layer with one would pass
    // its checks and then fail every pull, so zlib reads each block's header too.
    if (!ZlibInflater::of_this_thread().accepts_header({ahead().data(), ahead().size()}, bit_)) {
        throw_corrupt();
    }
    const bool is_final = clear_bits(ahead().front(), 1U << bit_);  // a header's first bit says so
    isal_inflate_reset(state_.get());
    isal_inflate_set_dict(state_.get(), as_unsigned(output_.get()),
                          static_cast<std::uint32_t>(produced_));
    state_->read_in = (static_cast<unsigned char>(ahead().front()) >> bit_) | 1U;
    state_->read_in_length = static_cast<std::int32_t>(8 - bit_);
    ++byte_;
    is_in_block_ = true;
    return is_final;
}

std::string_view BlockReader::inflate() {
    const std::span<char> output(output_.get(), kOutputSize);
    while (is_in_block_) {
        throw_if_cancelled();
        if (output.size() - produced_ < 2 * kWindowSize) {
            std::ranges::copy(output.first(produced_).last(kWindowSize), output.begin());
            produced_ = kWindowSize;
        }
        read_ahead(1);
        const std::span<char> input = ahead();
        const std::span<char> room = output.subspan(produced_);
        state_->next_in = as_unsigned(input.data());
        state_->avail_in = static_cast<std::uint32_t>(input.size());
        state_->next_out = as_unsigned(room.data());
        state_->avail_out = static_cast<std::uint32_t>(room.size());
        if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) {
            throw_corrupt();
        }
        const std::size_t count = room.size() - state_->avail_out;
        byte_ += input.size() - state_->avail_in;
        produced_ += count;
        if (state_->block_state == ISAL_BLOCK_FINISH) {
            const std::size_t end = byte_ * 8 - static_cast<std::size_t>(state_->read_in_length);
            byte_ = end / 8;
            bit_ = end % 8;
            is_in_block_ = false;
        } else if (input.empty() && count == 0) {
            throw_cut_short();
        }
        if (count > 0) {
            return {room.data(), count};
        }
    }
    return {};
}

std::string BlockReader::window() {
    read_ahead(2 * kWindowSize);
    return sparse_window({output_.get(), produced_}, {ahead().data(), ahead().size()}, bit_);
}

std::size_t BlockReader::read(std::span<char> buffer) {
    skip_to_whole_byte();
    read_ahead(1);
    const std::size_t count = std::min(buffer.size(), ahead().size());
    std::ranges::copy(ahead().first(count), buffer.begin());
    byte_ += count;
    return count;
}

bool BlockReader::is_at_end() {
    read_ahead(2);
    return ahead().size() <= (bit_ == 0 ? 0U : 1U);
}

/// An empty stored block reaches the boundary: three zero bits, padding, and two lengths.
void BlockReader::finish_copy() {
    if (bit_ != 0) {
        clear_bits(ahead().front(), 0xFFU << bit_);
    }
    joinable_->write({storage_.get(), filled_});
    const bool header_fits_last_byte = bit_ != 0 && bit_ <= 5;
    joinable_->write(header_fits_last_byte ? "\0\0\xff\xff"sv : "\0\0\0\xff\xff"sv);
}

std::span<char> BlockReader::ahead() const {
    return std::span(storage_.get(), filled_).subspan(byte_);
}

/// Passes on the bytes that can no longer turn out to hold a header, and reads more.
void BlockReader::read_ahead(std::size_t wanted) {
    if (is_exhausted_ || ahead().size() >= wanted) {
        return;
    }
    const std::span<char> storage(storage_.get(), kBufferSize);
    const std::size_t done = byte_ - std::min(byte_, kOverrun);
    if (joinable_ != nullptr) {
        joinable_->write({storage.data(), done});
    }
    std::shift_left(storage.begin(), storage.first(filled_).end(),
                    static_cast<std::ptrdiff_t>(done));
    passed_ += done;
    byte_ -= done;
    filled_ -= done;
    filled_ += read_fully(*input_, storage.subspan(filled_));
    is_exhausted_ = filled_ < kBufferSize;
}

void BlockReader::skip_to_whole_byte() {
    byte_ += std::exchange(bit_, 0) == 0 ? 0U : 1U;
}

}  // namespace graft
