#include "layers/codec/inflate.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "layers/codec/gzip_member.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

class Inflater final : public Source {
public:
    enum class Framing : std::uint8_t { Raw, Gzip };

    Inflater(std::unique_ptr<InputBuffer> input, Framing framing)
        : input_(std::move(input)), framing_(framing) {
        start_member();
    }

    std::size_t read(std::span<char> buffer) override {
        buffer = buffer.first(std::min(buffer.size(), kMiB));  // ISA-L counts in 32 bits
        while (true) {
            if (state_.block_state == ISAL_BLOCK_FINISH) {
                if (framing_ == Framing::Raw || input_->peek().empty()) {
                    return 0;
                }
                start_member();
            }
            if (const std::size_t count = inflate_into(buffer); count > 0) {
                return count;
            }
        }
    }

private:
    void start_member() {
        isal_inflate_init(&state_);
        if (framing_ == Framing::Gzip) {
            // Some versions of ISA-L lose their place in a header that spans two reads.
            skip_gzip_header(*input_);
            state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
        }
    }

    std::size_t inflate_into(std::span<char> buffer) {
        const std::string_view input = input_->peek();
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ISA-L only reads it
        state_.next_in = const_cast<unsigned char*>(as_unsigned(input.data()));
        state_.avail_in = static_cast<std::uint32_t>(input.size());
        state_.next_out = as_unsigned(buffer.data());
        state_.avail_out = static_cast<std::uint32_t>(buffer.size());
        if (const int result = isal_inflate(&state_); result != ISAL_DECOMP_OK) {
            throw Error(ErrorKind::Damaged, result == ISAL_INCORRECT_CHECKSUM
                                                ? "the gzip data fails its CRC"
                                                : "the compressed data is corrupt");
        }
        input_->consume(input.size() - state_.avail_in);
        const std::size_t count = buffer.size() - state_.avail_out;
        if (input.empty() && count == 0 && state_.block_state != ISAL_BLOCK_FINISH) {
            throw_cut_short();
        }
        return count;
    }

    std::unique_ptr<InputBuffer> input_;
    Framing framing_;
    inflate_state state_{};
};

}  // namespace

SourcePtr inflate_gzip(std::unique_ptr<InputBuffer> input) {
    return std::make_unique<Inflater>(std::move(input), Inflater::Framing::Gzip);
}

SourcePtr inflate_raw(SourcePtr deflated) {
    return std::make_unique<Inflater>(std::make_unique<InputBuffer>(std::move(deflated)),
                                      Inflater::Framing::Raw);
}

}  // namespace graft
