#include "layers/codec/joinable_deflate.hpp"

#include <zlib.h>

#include <new>

#include "support/error.hpp"

namespace graft {
namespace {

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

}  // namespace

std::string deflate_joinable(std::string_view bytes) {
    thread_local Deflater deflater;  // setting one up costs more than deflating a tar header
    return deflater.run(bytes);
}

void make_joinable(Source& deflated, Sink& joinable, Sink& plain,
                   const std::function<void(BlockReader&)>& before_block) {
    BlockReader blocks(deflated, &joinable);
    for (bool is_final = false; !is_final;) {
        before_block(blocks);
        is_final = blocks.begin_block();
        for (auto bytes = blocks.inflate(); !bytes.empty(); bytes = blocks.inflate()) {
            plain.write(bytes);
        }
    }
    if (!blocks.is_at_end()) {
        throw Error::damaged("the compressed data ends before its stated length");
    }
    blocks.finish_copy();
}

}  // namespace graft
