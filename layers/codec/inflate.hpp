#pragma once

#include "layers/codec/input_buffer.hpp"

namespace graft {

/// Reads gzip of any number of members, checking each one's CRC.
SourcePtr inflate_gzip(std::unique_ptr<InputBuffer> input);

SourcePtr inflate_raw(SourcePtr deflated);

}  // namespace graft
