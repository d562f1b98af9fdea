#pragma once

#include <cstdint>

#include "layers/codec/input_buffer.hpp"

namespace graft {

/// Reads gzip of any number of members, checking each one's CRC.
SourcePtr inflate_gzip(std::unique_ptr<InputBuffer> input);

SourcePtr inflate_raw(SourcePtr deflated);

/// Continues the CRC-32 of gzip and zip over `bytes`. The initial value is zero.
std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes);

}  // namespace graft
