#include "layers/codec/zstd.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include "support/error.hpp"

namespace graft {
namespace {

std::size_t checked_zstd(std::size_t result) {
    if (ZSTD_isError(result) != 0) {
        throw Error(ErrorKind::Damaged, fmt::format("zstd: {}", ZSTD_getErrorName(result)));
    }
    return result;
}

class ZstdSource final : public Source {
public:
    explicit ZstdSource(std::unique_ptr<InputBuffer> input) : input_(std::move(input)) {}

    std::size_t read(std::span<char> buffer) override {
        ZSTD_outBuffer out{.dst = buffer.data(), .size = buffer.size(), .pos = 0};
        while (out.pos == 0) {
            const std::string_view input = input_->peek();
            if (input.empty() && between_frames_) {
                break;
            }
            ZSTD_inBuffer in{.src = input.data(), .size = input.size(), .pos = 0};
            between_frames_ = checked_zstd(ZSTD_decompressStream(context_.get(), &out, &in)) == 0;
            input_->consume(in.pos);
            if (input.empty() && out.pos == 0 && !between_frames_) {
                throw_cut_short();
            }
        }
        return out.pos;
    }

private:
    std::unique_ptr<InputBuffer> input_;
    Handle<ZSTD_DCtx, ZSTD_freeDCtx> context_{ZSTD_createDCtx()};
    bool between_frames_ = true;
};

}  // namespace

SourcePtr decompress_zstd(std::unique_ptr<InputBuffer> input) {
    return std::make_unique<ZstdSource>(std::move(input));
}

std::string compress_zstd(std::string_view bytes) {
    const Handle<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
    checked_zstd(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
    std::string frame(ZSTD_compressBound(bytes.size()), '\0');
    frame.resize(checked_zstd(
        ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size())));
    return frame;
}

}  // namespace graft
