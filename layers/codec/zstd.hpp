#pragma once

#include <string>

#include "layers/codec/input_buffer.hpp"

namespace graft {

/// Reads any number of frames, passing over skippable ones.
SourcePtr decompress_zstd(std::unique_ptr<InputBuffer> input);

/// One frame, with a checksum.
std::string compress_zstd(std::string_view bytes);

}  // namespace graft
