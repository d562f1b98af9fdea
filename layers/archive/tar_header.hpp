#pragma once

#include <cstdint>
#include <string>

#include "layers/files/entry.hpp"

// libarchive cannot write a header without the content passing through it, as splicing needs. These
// bytes also go into digests, which must not change with a library's version or the locale.
namespace graft {

inline constexpr std::size_t kTarBlockSize = 512;

/// Returns a ustar header, after a PAX header if a value does not fit. Whiteouts are not allowed.
std::string tar_header(std::string_view name, const Entry& entry);

/// The zeros that follow content of this size.
std::string tar_padding(std::uint64_t size);

std::string tar_end();

}  // namespace graft
