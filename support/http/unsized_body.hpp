#pragma once

#include <cstdint>

namespace graft {

/// As a request's `body_size`: it is not known yet, so the body is sent in chunks.
inline constexpr std::uint64_t kUnsizedBody = UINT64_MAX;

}  // namespace graft
