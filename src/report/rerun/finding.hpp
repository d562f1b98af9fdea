#pragma once

#include <array>

#include "checks/status.hpp"
#include "report/measurement.hpp"

// What repeated runs say of a failure or a regression.
namespace graft {

/// The findings are ordered from the least grave to the gravest.
enum class Finding : std::uint8_t {
    Noise,
    Flaky,
    Error,
    Environment,  ///< The good image fails too, so the fault is not the suspect's.
    Confirmed,
};

constexpr std::string_view to_string(Finding finding) {
    constexpr std::array kNames{"noise", "flaky", "error", "environment", "confirmed"};
    return kNames.at(static_cast<std::size_t>(finding));
}

/// Judges the suspect's repeats beside any of the good image. A cell that never failed is noise.
Finding judge_statuses(bool failed_before, const std::vector<CheckStatus>& repeats,
                       const std::vector<CheckStatus>& good);

struct Samples {
    Tolerance tolerance;
    std::optional<double> baseline;
    std::vector<double> suspect;
    /// The last good image's values, measured in turn with the suspect's.
    std::vector<double> good;

    /// The value that the suspect is compared with: the good image's, or the baseline if the good
    /// image is only a little worse. So a slow machine confirms nothing, and a drift still counts.
    [[nodiscard]] std::optional<double> reference() const;
    [[nodiscard]] Finding judge() const;
};

}  // namespace graft
