#include "layers/codec/zstd.hpp"

#include <zstd.h>

#include "support/error.hpp"

namespace graft {
namespace {

std::size_t checked_zstd(std::size_t result) {
    if (ZSTD_isError(result) != 0) {
        throw Error::damaged("zstd: {}", ZSTD_getErrorName(result));
    }
    return result;
}

}  // namespace

SourcePtr decompress_zstd(std::unique_ptr<InputBuffer> input) {
    return source_from([input = std::move(input),
                        context = Handle<ZSTD_DCtx, ZSTD_freeDCtx>(ZSTD_createDCtx()),
                        between_frames = true](std::span<char> buffer) mutable {
        ZSTD_outBuffer out{.dst = buffer.data(), .size = buffer.size(), .pos = 0};
        while (out.pos == 0) {
            const std::string_view bytes = input->peek();
            if (bytes.empty() && between_frames) {
                break;
            }
            ZSTD_inBuffer in{.src = bytes.data(), .size = bytes.size(), .pos = 0};
            between_frames = checked_zstd(ZSTD_decompressStream(context.get(), &out, &in)) == 0;
            input->consume(in.pos);
            if (bytes.empty() && out.pos == 0 && !between_frames) {
                throw_cut_short();
            }
        }
        return out.pos;
    });
}

std::uint64_t stated_zstd_size(std::string_view frame_start) {
    const std::uint64_t size = ZSTD_getFrameContentSize(frame_start.data(), frame_start.size());
    return size >= ZSTD_CONTENTSIZE_ERROR ? 0 : size;
}

std::string compress_zstd(const std::function<void(Sink&)>& write) {
    std::uint64_t size = 0;
    CallbackSink counter([&](std::string_view bytes) { size += bytes.size(); });
    write(counter);

    const Handle<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
    checked_zstd(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
    checked_zstd(ZSTD_CCtx_setPledgedSrcSize(context.get(), size));
    std::string frame;
    std::string block(ZSTD_CStreamOutSize(), '\0');
    const auto compress = [&](std::string_view bytes, ZSTD_EndDirective directive) {
        ZSTD_inBuffer in{.src = bytes.data(), .size = bytes.size(), .pos = 0};
        for (bool is_done = false; !is_done;) {
            ZSTD_outBuffer out{.dst = block.data(), .size = block.size(), .pos = 0};
            const std::size_t pending =
                checked_zstd(ZSTD_compressStream2(context.get(), &out, &in, directive));
            frame.append(block, 0, out.pos);
            is_done = directive == ZSTD_e_end ? pending == 0 : in.pos == in.size;
        }
    };
    CallbackSink compressor([&](std::string_view bytes) { compress(bytes, ZSTD_e_continue); });
    write(compressor);
    compress("", ZSTD_e_end);
    return frame;
}

}  // namespace graft
