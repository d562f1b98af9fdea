#pragma once

#include <array>

#include "checks/status.hpp"
#include "report/measurement.hpp"

// What repeated runs say of a failure or a regression.
namespace graft {

/// From the least grave to the gravest.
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

/// Judges by the statuses of the suspect's repeats, and of the good image's if there is one. It is
/// noise if the cell has never failed.
Finding judge_statuses(bool failed_before, const std::vector<CheckStatus>& repeats,
                       const std::vector<CheckStatus>& good);

struct Samples {
    Tolerance tolerance;
    std::optional<double> baseline;
    std::vector<double> suspect;
    /// Of the last good image, measured in turn with those.
    std::vector<double> good;

    /// What the suspect is held against: the good image, unless that is no worse than it was on
    /// earlier nights, and the baseline is better still. So a slow machine confirms nothing, and a
    /// drift is not measured from its last step.
    [[nodiscard]] std::optional<double> reference() const;
    [[nodiscard]] Finding judge() const;
};

}  // namespace graft
