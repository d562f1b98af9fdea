#pragma once

#include <cstdint>

#include "support/limits.hpp"

namespace graft {

// The limits of one layer, wheel or archive.

inline constexpr std::uint64_t kMaxFiles = 5'000'000;
inline constexpr std::uint64_t kMaxContent = 256 * kGiB;
/// Linux allows no longer target.
inline constexpr std::uint64_t kMaxLinkTarget = 4095;

/// Refuses a compression bomb. A file of zeros is one too, so a good deal is allowed at any ratio.
void require_sane_expansion(std::uint64_t compressed, std::uint64_t expanded);

}  // namespace graft
