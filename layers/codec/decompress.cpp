#include "layers/codec/decompress.hpp"

#include <archive.h>

#include "layers/codec/gzip_spans.hpp"
#include "layers/codec/inflate.hpp"
#include "layers/codec/libarchive_stream.hpp"
#include "layers/codec/limits.hpp"
#include "layers/codec/zstd.hpp"

namespace graft {
namespace {

class XzOrBzip2 final : public Source {
public:
    explicit XzOrBzip2(SourcePtr input)
        : input_(std::move(input)), stream_(*input_, configure, "valid xz or bzip2") {
        stream_.next_header();  // the raw format has one member: everything
    }

    std::size_t read(std::span<char> buffer) override {
        const std::size_t count = stream_.read(buffer);
        if (count == 0) {
            drain(*input_);
        }
        return count;
    }

private:
    static void configure(archive* reader) {
        archive_read_support_filter_xz(reader);
        archive_read_support_filter_bzip2(reader);
        archive_read_support_format_raw(reader);
    }

    SourcePtr input_;
    LibarchiveStream stream_;
};

SourcePtr open_gzip(std::unique_ptr<InputBuffer> input, CheckpointLog* log) {
    if (log == nullptr) {
        return inflate_gzip(std::move(input));
    }
    log->set_codec(Codec::Gzip);
    return inflate_gzip_with_checkpoints(std::move(input), *log);
}

SourcePtr open_plain(std::unique_ptr<InputBuffer> input, CheckpointLog* log) {
    if (log == nullptr) {
        return input;
    }
    log->set_codec(Codec::Plain);
    return source_from([input = std::move(input), log](std::span<char> buffer) {
        const std::uint64_t offset = input->consumed();
        if (log->is_due(offset)) {
            log->mark(offset);
            log->locate(offset * 8);
        }
        return input->read(buffer);
    });
}

SourcePtr open_decoder(std::unique_ptr<InputBuffer> input, CheckpointLog* log) {
    const std::string_view magic = input->peek(10);
    if (magic.starts_with("\x1f\x8b\x08")) {
        return open_gzip(std::move(input), log);
    }
    const bool skippable_frame = magic.size() >= 4 && magic[0] >= '\x50' && magic[0] <= '\x5f' &&
                                 magic.substr(1).starts_with("\x2a\x4d\x18");
    if (skippable_frame || magic.starts_with("\x28\xb5\x2f\xfd")) {
        return decompress_zstd(std::move(input), log);
    }
    if (magic.starts_with("\xfd"
                          "7zXZ") ||
        (magic.starts_with("BZh") && magic.size() >= 10 && magic.substr(4, 6) == "1AY&SY")) {
        return std::make_unique<XzOrBzip2>(std::move(input));
    }
    return open_plain(std::move(input), log);
}

}  // namespace

SourcePtr decompress(SourcePtr source, CheckpointLog* log) {
    auto owned = std::make_unique<InputBuffer>(std::move(source));
    const InputBuffer* input = owned.get();  // the decoder keeps it alive
    return source_from([input, decoder = open_decoder(std::move(owned), log),
                        expanded = std::uint64_t{0}](std::span<char> buffer) mutable {
        const std::size_t count = decoder->read(buffer);
        require_sane_expansion(input->received(), expanded += count);
        return count;
    });
}

}  // namespace graft
