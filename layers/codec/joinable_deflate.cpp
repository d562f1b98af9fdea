#include "layers/codec/joinable_deflate.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "layers/codec/block_inflater.hpp"
#include "layers/codec/input_buffer.hpp"
#include "support/error.hpp"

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
            throw Error(ErrorKind::Failed, "zlib cannot compress");
        }
        out.resize(out.size() - stream_.avail_out);
        return out;
    }

private:
    z_stream stream_{};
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
            throw Error(ErrorKind::Damaged, "the compressed data ends before its stated length");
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
