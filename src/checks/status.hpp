#pragma once

#include <nlohmann/json_fwd.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace graft {

/// The outcome of a cell, or of one test inside it.
enum class CheckStatus : std::uint8_t {
    Passed,
    Failed,
    Error,  ///< What was to be tested never ran.
    KnownBad,
    Skipped,
};

inline constexpr std::array<std::string_view, 5> kStatusNames{"passed", "failed", "error",
                                                              "known-bad", "skipped"};

constexpr std::string_view to_string(CheckStatus status) {
    return kStatusNames.at(static_cast<std::size_t>(status));
}

constexpr bool is_failure(CheckStatus status) {
    return status == CheckStatus::Failed || status == CheckStatus::Error;
}

constexpr bool is_problem(CheckStatus status) {
    return is_failure(status) || status == CheckStatus::KnownBad;
}

/// What repeated runs say of a failure or a regression, from the least grave to the gravest.
enum class Finding : std::uint8_t {
    Noise,
    Flaky,
    Error,
    Environment,  ///< The good image fails too, so the fault is not the suspect's.
    Confirmed,
};

inline constexpr std::array<std::string_view, 5> kFindingNames{"noise", "flaky", "error",
                                                               "environment", "confirmed"};

constexpr std::string_view to_string(Finding finding) {
    return kFindingNames.at(static_cast<std::size_t>(finding));
}

/// Whether the image was seen to do well after all.
constexpr bool is_harmless(Finding finding) {
    return finding <= Finding::Flaky;
}

/// Counts cells or tests by the name of their status. Every status has an entry.
std::map<std::string, std::ptrdiff_t> count_statuses(const auto& items) {
    std::map<std::string, std::ptrdiff_t> counts;
    for (const std::string_view name : kStatusNames) {
        counts[std::string(name)] = std::ranges::count(
            items, name, [](const auto& item) { return to_string(item.status); });
    }
    return counts;
}

void from_json(const nlohmann::json& json, CheckStatus& status);
void to_json(nlohmann::json& json, CheckStatus status);

}  // namespace graft
