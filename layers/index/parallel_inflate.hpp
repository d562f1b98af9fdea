#pragma once

#include "layers/index/seek_index.hpp"

namespace graft {

/// Inflates a gzip blob of one member on `threads` threads, by the checkpoints of an index that has
/// no `obstacle`. The arguments must outlive the result.
///
/// The index is not trusted. Each window is compared with the output before it, so the result is
/// what a single inflater would give, or else a `Damaged` error. `log` gets the same checkpoints.
SourcePtr inflate_in_parallel(Source& blob, const SeekIndex& index, Source& windows,
                              std::size_t threads, CheckpointLog& log);

}  // namespace graft
