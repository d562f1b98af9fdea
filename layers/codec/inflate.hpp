#pragma once

#include <cstdint>

#include "layers/codec/input_buffer.hpp"

namespace graft {

/// Reads gzip of any number of members, checking each one's CRC.
SourcePtr inflate_gzip(std::unique_ptr<InputBuffer> input);

/// Reads a bare DEFLATE stream.
SourcePtr inflate_raw(SourcePtr deflated);

/// The CRC-32 of gzip and zip, continued over `bytes`. It starts from zero.
std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes);

}  // namespace graft
