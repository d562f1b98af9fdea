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

class ZstdSource final : public Source {
public:
    ZstdSource(std::unique_ptr<InputBuffer> input, CheckpointLog* log)
        : input_(std::move(input)), log_(log) {}

    std::size_t read(std::span<char> buffer) override {
        ZSTD_outBuffer out{.dst = buffer.data(), .size = buffer.size(), .pos = 0};
        while (out.pos == 0) {
            const std::string_view input = input_->peek();
            if (input.empty() && between_frames_) {
                break;
            }
            if (between_frames_ && log_ != nullptr && log_->is_due(offset_)) {
                log_->mark(offset_);
                log_->locate(input_->consumed() * 8);
            }
            ZSTD_inBuffer in{.src = input.data(), .size = input.size(), .pos = 0};
            between_frames_ = checked_zstd(ZSTD_decompressStream(context_.get(), &out, &in)) == 0;
            input_->consume(in.pos);
            if (input.empty() && out.pos == 0 && !between_frames_) {
                throw_cut_short();
            }
        }
        offset_ += out.pos;
        return out.pos;
    }

private:
    std::unique_ptr<InputBuffer> input_;
    CheckpointLog* log_;
    Handle<ZSTD_DCtx, ZSTD_freeDCtx> context_{ZSTD_createDCtx()};
    std::uint64_t offset_ = 0;
    bool between_frames_ = true;
};

}  // namespace

SourcePtr decompress_zstd(std::unique_ptr<InputBuffer> input, CheckpointLog* log) {
    return std::make_unique<ZstdSource>(std::move(input), log);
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
