#include "layers/codec/joinable_deflate.hpp"

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <new>

#include "layers/codec/input_buffer.hpp"
#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

using namespace std::string_view_literals;

constexpr int kRawDeflate = -MAX_WBITS;
/// Changing the level changes every new layer's digest. Higher ones cost much time and gain little.
constexpr int kLevel = 2;

class Deflater : NonMovable {
public:
    Deflater() {
        if (deflateInit2(&stream_, kLevel, Z_DEFLATED, kRawDeflate, 8, Z_DEFAULT_STRATEGY) !=
            Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~Deflater() { deflateEnd(&stream_); }

    std::string run(std::string_view bytes) {
        constexpr std::size_t kFlushMarker = 16;
        deflateReset(&stream_);
        std::string out(deflateBound(&stream_, bytes.size()) + kFlushMarker, '\0');
        stream_.next_in = as_unsigned(bytes.data());
        stream_.avail_in = static_cast<uInt>(bytes.size());
        stream_.next_out = as_unsigned(out.data());
        stream_.avail_out = static_cast<uInt>(out.size());
        if (deflate(&stream_, Z_SYNC_FLUSH) != Z_OK || stream_.avail_out == 0) {
            throw Error::failed("zlib cannot compress");
        }
        out.resize(out.size() - stream_.avail_out);
        return out;
    }

private:
    z_stream stream_{};
};

constexpr std::size_t kWindow = 32 * kKiB;

[[noreturn]] void throw_corrupt() {
    throw Error::damaged("the compressed data is corrupt");
}

/// ISA-L accepts incomplete Huffman codes, which zlib and Go refuse. A layer with one would pass
/// its checks and then fail every pull, so zlib reads each block's header too.
class BlockHeaderCheck : NonMovable {
public:
    BlockHeaderCheck() {
        if (inflateInit2(&stream_, kRawDeflate) != Z_OK) {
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

/// Inflates a DEFLATE stream one block at a time, and says at which bit each block ends.
///
/// zlib can do that too, at half the speed. ISA-L stops only at the end of a stream, so it is given
/// each block as a stream of its own: marked as final, with the output so far as its dictionary.
class BlockInflater : NonMovable {
public:
    static constexpr std::size_t kLongestHeader = 320;
    /// How many bytes past a block's end may have been taken.
    static constexpr std::size_t kOverrun = 8;

    explicit BlockInflater(Sink& plain) : plain_(&plain) { isal_inflate_init(state_.get()); }

    /// Starts the block at bit `bit` of `input`'s first byte, and takes that byte. `input` has the
    /// whole header, unless the stream is cut short.
    void begin(std::span<const char> input, unsigned bit) {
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

    /// Returns how many bytes it took: all of them, unless the block has ended.
    std::size_t inflate(std::span<char> input) {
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

    [[nodiscard]] bool has_ended() const { return state_->block_state == ISAL_BLOCK_FINISH; }
    /// Counts the bits that were taken, but come after the block.
    [[nodiscard]] std::size_t unused_bits() const {
        return static_cast<std::size_t>(state_->read_in_length);
    }

private:
    Sink* plain_;
    std::unique_ptr<inflate_state> state_ = std::make_unique_for_overwrite<inflate_state>();
    /// The buffer starts with earlier output, which later blocks may refer to.
    std::unique_ptr<char[]> output_ = std::make_unique_for_overwrite<char[]>(kWindow + kBufferSize);
    std::size_t filled_ = 0;
};

/// Copies a stream while it is inflated, which is the only way to learn where its blocks lie.
class Splicer : NonMovable {
public:
    Splicer(Source& deflated, Sink& joinable, Sink& plain)
        : deflated_(&deflated), joinable_(&joinable), inflater_(plain) {}

    void run() {
        for (bool is_final = false; !is_final;) {
            if (ahead().size() <= BlockInflater::kLongestHeader) {
                refill();
            }
            if (ahead().empty()) {
                throw_cut_short();
            }
            is_final = clear_bits(ahead().front(), 1U << bit_);  // a header's first bit says so
            inflate_block();
        }
        finish();
    }

private:
    /// Returns whether any of the bits was set.
    static bool clear_bits(char& byte, unsigned mask) {
        const auto before = static_cast<unsigned char>(byte);
        byte = static_cast<char>(before & ~mask);
        return (before & mask) != 0;
    }

    [[nodiscard]] std::span<char> storage() const { return {storage_.get(), kBufferSize}; }
    [[nodiscard]] std::span<char> ahead() const { return storage().first(filled_).subspan(byte_); }

    /// Passes on the bytes that can no longer turn out to hold a header, and reads more.
    void refill() {
        if (is_exhausted_) {
            return;
        }
        const std::size_t done = byte_ - std::min(byte_, BlockInflater::kOverrun);
        joinable_->write({storage_.get(), done});
        std::shift_left(storage().begin(), storage().first(filled_).end(),
                        static_cast<std::ptrdiff_t>(done));
        byte_ -= done;
        filled_ -= done;
        filled_ += read_fully(*deflated_, storage().subspan(filled_));
        is_exhausted_ = filled_ < kBufferSize;
    }

    void inflate_block() {
        inflater_.begin(ahead(), bit_);
        ++byte_;
        for (byte_ += inflater_.inflate(ahead()); !inflater_.has_ended();
             byte_ += inflater_.inflate(ahead())) {
            if (is_exhausted_) {
                throw_cut_short();
            }
            refill();
        }
        const std::size_t end = byte_ * 8 - inflater_.unused_bits();
        byte_ = end / 8;
        bit_ = end % 8;
    }

    /// Reaches a byte boundary with an empty stored block: three zero bits, padding, and lengths.
    void finish() {
        refill();
        if (ahead().size() > (bit_ == 0 ? 0U : 1U)) {
            throw Error::damaged("the compressed data ends before its stated length");
        }
        if (bit_ != 0) {
            clear_bits(ahead().front(), 0xFFU << bit_);
        }
        joinable_->write({storage_.get(), filled_});
        const bool header_fits_last_byte = bit_ != 0 && bit_ <= 5;
        joinable_->write(header_fits_last_byte ? "\0\0\xff\xff"sv : "\0\0\0\xff\xff"sv);
    }

    Source* deflated_;
    Sink* joinable_;
    BlockInflater inflater_;
    std::unique_ptr<char[]> storage_ = std::make_unique_for_overwrite<char[]>(kBufferSize);
    std::size_t filled_ = 0;
    bool is_exhausted_ = false;
    /// The first byte that the inflater has not taken, and the bit at which the next block starts.
    std::size_t byte_ = 0;
    unsigned bit_ = 0;
};

}  // namespace

std::string deflate_joinable(std::string_view bytes) {
    thread_local Deflater deflater;  // setting one up costs more than deflating a tar header
    return deflater.run(bytes);
}

void make_joinable(Source& deflated, Sink& joinable, Sink& plain) {
    Splicer(deflated, joinable, plain).run();
}

}  // namespace graft
