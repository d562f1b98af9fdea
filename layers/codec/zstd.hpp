#pragma once

#include <functional>
#include <string>

#include "layers/codec/checkpoints.hpp"
#include "layers/codec/input_buffer.hpp"

namespace graft {

/// Reads any number of frames, passing over skippable ones. A `log` gets checkpoints between them.
SourcePtr decompress_zstd(std::unique_ptr<InputBuffer> input, CheckpointLog* log = nullptr);

/// The size that a frame claims for its content, or 0 if it claims none.
std::uint64_t stated_zstd_size(std::string_view frame_start);

/// Makes one frame, with its size and a checksum. `write` is called twice, the first time to count.
std::string compress_zstd(const std::function<void(Sink&)>& write);

}  // namespace graft
