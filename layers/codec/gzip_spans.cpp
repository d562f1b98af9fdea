#include "layers/codec/gzip_spans.hpp"

#include "layers/codec/block_reader.hpp"
#include "layers/codec/gzip_member.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

class CheckpointingInflater final : public ZeroCopySource {
public:
    CheckpointingInflater(SourcePtr input, CheckpointLog& log)
        : input_(std::move(input)), blocks_(*input_), log_(&log) {
        skip_gzip_header(blocks_);
    }

    std::string_view lend(std::span<char> spare) override {
        while (unread_.empty() && !has_ended_) {
            unread_ = blocks_.inflate();
            trailer_.account_for(unread_);
            offset_ += unread_.size();
            if (unread_.empty()) {
                next_block();
            }
        }
        return take_front(unread_, spare.size());
    }

private:
    void next_block() {
        if (is_final_) {
            std::exchange(trailer_, {}).require_in(blocks_);
            has_ended_ = blocks_.is_at_end();
            if (has_ended_) {
                return;
            }
            skip_gzip_header(blocks_);
            blocks_.start_stream();
        }
        if (log_->is_due(offset_)) {
            log_->mark(offset_, blocks_.window());
            log_->locate(blocks_.position());
        }
        is_final_ = blocks_.begin_block();
    }

    SourcePtr input_;
    BlockReader blocks_;
    CheckpointLog* log_;
    GzipTrailer trailer_;
    std::string_view unread_;
    std::uint64_t offset_ = 0;
    bool is_final_ = false;
    bool has_ended_ = false;
};

}  // namespace

SourcePtr inflate_gzip_with_checkpoints(SourcePtr input, CheckpointLog& log) {
    return std::make_unique<CheckpointingInflater>(std::move(input), log);
}

InflatedSpan inflate_span(const GzipSpan& span, std::size_t size) {
    const auto require = [](bool holds) {
        if (!holds) {
            throw Error::damaged("the compressed data does not fit its checkpoints");
        }
    };
    const SourcePtr input = source_from([rest = span.bytes](std::span<char> buffer) mutable {
        return take_front(rest, buffer.size()).copy(buffer.data(), buffer.size());
    });
    BlockReader blocks(*input);
    if (span.begin_bit == 0) {
        skip_gzip_header(blocks);
    }
    blocks.start_stream(span.window, span.begin_bit % 8);
    const std::uint64_t end = span.end_bit - span.begin_bit / 8 * 8;
    InflatedSpan inflated;
    inflated.content.reserve(size);
    while (blocks.position() < end) {
        const bool is_final = blocks.begin_block();
        for (auto bytes = blocks.inflate(); !bytes.empty(); bytes = blocks.inflate()) {
            require(bytes.size() <= size - inflated.content.size());
            inflated.content += bytes;
        }
        if (is_final) {
            ++inflated.ended_members;
            GzipTrailer::skip_in(blocks);
            if (blocks.position() < end) {
                skip_gzip_header(blocks);
                blocks.start_stream();
            }
        }
    }
    require(blocks.position() == end && inflated.content.size() == size);
    return inflated;
}

}  // namespace graft
