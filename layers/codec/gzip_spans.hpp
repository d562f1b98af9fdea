#pragma once

#include "layers/codec/checkpoints.hpp"

namespace graft {

/// Reads gzip as `inflate_gzip` does, and marks a checkpoint at the first block after each is due.
SourcePtr inflate_gzip_with_checkpoints(SourcePtr input, CheckpointLog& log);

/// The part of a gzip blob from one checkpoint to the next.
struct GzipSpan {
    /// The bytes from the one in which `begin_bit` lies to the one in which `end_bit` does.
    std::string_view bytes;
    /// The bits are counted from the blob's start, where a header comes before the first block.
    std::uint64_t begin_bit = 0;
    std::uint64_t end_bit = 0;
    std::string_view window;
};

struct InflatedSpan {
    std::string content;
    /// Counts the members that ended in the span. Their CRCs were not checked.
    std::size_t ended_members = 0;
};

/// Throws a `Damaged` error unless the blocks end exactly at `end_bit`, and give `size` bytes.
InflatedSpan inflate_span(const GzipSpan& span, std::size_t size);

}  // namespace graft
