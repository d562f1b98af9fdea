#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace graft {

/// Of a cell, or of one test inside it.
enum class CheckStatus : std::uint8_t {
    Passed,
    Failed,
    Error,  ///< What was to be tested never ran.
    KnownBad,
    Skipped,
};

/// In the same order.
inline constexpr std::array<std::string_view, 5> kStatusNames{"passed", "failed", "error",
                                                              "known-bad", "skipped"};

constexpr std::string_view to_string(CheckStatus status) {
    return kStatusNames.at(static_cast<std::size_t>(status));
}

constexpr bool is_failure(CheckStatus status) {
    return status == CheckStatus::Failed || status == CheckStatus::Error;
}

}  // namespace graft
