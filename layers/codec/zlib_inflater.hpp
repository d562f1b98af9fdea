#pragma once

#include <zlib.h>

#include <optional>

#include "support/stream.hpp"

namespace graft {

/// The small jobs for which zlib is exact and ISA-L is not. Each starts with a block, at `bit` of
/// the first byte of `deflated`, which must not be empty.
class ZlibInflater : NonMovable {
public:
    /// Setting one up costs more than these jobs do.
    static ZlibInflater& of_this_thread();
    ~ZlibInflater() { inflateEnd(&stream_); }

    bool accepts_header(std::string_view deflated, unsigned bit);
    /// Inflates `size` bytes, or up to the stream's end. Returns nothing if it gets to neither.
    std::optional<std::string> inflate_start(std::string_view deflated, unsigned bit,
                                             std::string_view window, std::size_t size);

private:
    ZlibInflater();
    int inflate(std::string_view deflated, unsigned bit, std::span<char> output, int flush);

    z_stream stream_{};
};

}  // namespace graft
