#include "layers/codec/joinable_deflate.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <optional>
#include <vector>

#include "support/cancel.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

using namespace std::string_view_literals;

constexpr int kRawDeflate = -15;
/// Part of every new layer's digest. Higher levels take far longer for a few percent.
constexpr int kLevel = 2;

class Deflater : Pinned {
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

/// Inflates block by block, which is the only way to learn where each block's header lies.
class Splicer : Pinned {
public:
    Splicer(Sink& joinable, Sink& plain) : joinable_(&joinable), plain_(&plain) {
        if (inflateInit2(&stream_, kRawDeflate) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~Splicer() { inflateEnd(&stream_); }

    void feed(std::span<char> chunk) {
        const std::uint64_t chunk_start = stream_.total_in;
        if (!end_bit_) {
            inflate_chunk(chunk);
        }
        if (stream_.total_in < chunk_start + chunk.size()) {
            throw Error(ErrorKind::Damaged, "the compressed data ends before its stated length");
        }
        // A header's first bit says "final block". Clearing it in all of them changes just one.
        std::erase_if(header_bits_, [&](std::uint64_t bit) {
            const bool in_chunk = bit / 8 < stream_.total_in;
            if (in_chunk) {
                clear_bits(chunk[bit / 8 - chunk_start], 1U << (bit % 8));
            }
            return in_chunk;
        });
        if (end_bit_ && *end_bit_ % 8 != 0) {
            clear_bits(chunk.back(), 0xFFU << (*end_bit_ % 8));
        }
        joinable_->write({chunk.data(), chunk.size()});
    }

    /// Reaches a byte boundary with an empty stored block: three zero bits, padding, and lengths.
    void finish() {
        if (!end_bit_) {
            throw Error(ErrorKind::Damaged, "the compressed data is cut short");
        }
        const bool header_fits_last_byte = stream_.total_in * 8 - *end_bit_ >= 3;
        joinable_->write(header_fits_last_byte ? "\0\0\xff\xff"sv : "\0\0\0\xff\xff"sv);
    }

private:
    static void clear_bits(char& byte, unsigned mask) {
        byte = static_cast<char>(static_cast<unsigned char>(byte) & ~mask);
    }

    void inflate_chunk(std::span<const char> chunk) {
        // What zlib reports in `data_type`.
        constexpr unsigned kUnusedBits = 7;
        constexpr unsigned kInLastBlock = 64;
        constexpr unsigned kAtBlockEnd = 128;

        stream_.next_in = as_unsigned(chunk.data());
        stream_.avail_in = static_cast<uInt>(chunk.size());
        while (!end_bit_) {
            throw_if_cancelled();
            stream_.next_out = as_unsigned(output_.get());
            stream_.avail_out = kBufferSize;
            const int result = inflate(&stream_, Z_BLOCK);
            if (result != Z_OK && result != Z_BUF_ERROR) {
                throw Error(ErrorKind::Damaged, "the compressed data is corrupt");
            }
            plain_->write({output_.get(), kBufferSize - stream_.avail_out});

            const auto state = static_cast<unsigned>(stream_.data_type);
            const std::uint64_t bit = stream_.total_in * 8 - (state & kUnusedBits);
            if ((state & kAtBlockEnd) == 0) {
                if (stream_.avail_in == 0 && stream_.avail_out > 0) {
                    return;
                }
            } else if ((state & kInLastBlock) != 0) {
                end_bit_ = bit;
            } else {
                header_bits_.push_back(bit);
            }
        }
    }

    Sink* joinable_;
    Sink* plain_;
    z_stream stream_{};
    std::unique_ptr<char[]> output_ = std::make_unique_for_overwrite<char[]>(kBufferSize);
    /// Headers whose bytes have not been written yet, as bit offsets into the stream.
    std::vector<std::uint64_t> header_bits_{0};
    std::optional<std::uint64_t> end_bit_;
};

}  // namespace

std::string deflate_joinable(std::string_view bytes) {
    thread_local Deflater deflater;  // setting one up costs more than deflating a tar header
    return deflater.run(bytes);
}

void make_joinable(Source& deflated, Sink& joinable, Sink& plain) {
    Splicer splicer(joinable, plain);
    const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferSize);
    while (const std::size_t count = deflated.read({buffer.get(), kBufferSize})) {
        splicer.feed({buffer.get(), count});
    }
    splicer.finish();
}

}  // namespace graft
