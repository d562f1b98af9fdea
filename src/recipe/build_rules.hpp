#pragma once

#include <cstdint>

namespace graft {

/// The edition of the rules by which steps become files. An image records its own, and is built
/// again by those, so that `verify` and `repro` reach the same digest in any later release.
enum class BuildRules : std::uint8_t {
    /// Every new file is dated 2000-01-01. An upgrade removes just what pip would. Variables are
    /// not extended, Git LFS files stay pointers, and every submodule is checked out.
    First = 1,
    Second = 2,
};

inline constexpr BuildRules kCurrentRules = BuildRules::Second;

}  // namespace graft
