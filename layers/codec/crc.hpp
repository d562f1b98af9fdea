#pragma once

#include <cstdint>
#include <string_view>

// Each function continues a checksum over `bytes`. The initial value is zero.
namespace graft {

/// The CRC of gzip and zip.
std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes);
/// The CRC of xz. It tells changed files apart at almost no cost, but a forger could match it.
std::uint64_t update_crc64(std::uint64_t crc, std::string_view bytes);

}  // namespace graft
