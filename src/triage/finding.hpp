#pragma once

#include <array>

#include "checks/status.hpp"
#include "report/measurement.hpp"

// What repeated runs say of a failure or a regression.
namespace graft {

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
