#pragma once

#include "report/measurement.hpp"

namespace graft {

/// The value that a measurement is compared with: the median of its first twenty usual nights. The
/// baseline then stands still, so that neither drift nor a lasting regression can wear it down.
/// Three better nights in a row start it afresh.
struct Baseline {
    std::vector<double> values;
    /// The latest nights, if they were all better.
    std::vector<double> better;

    [[nodiscard]] std::optional<double> value(const Tolerance& tolerance) const;
    /// Returns false for a regression. An accepted night starts the baseline afresh.
    bool add(double night, bool is_accepted, const Tolerance& tolerance);

    /// Caches `value` between calls of `add`.
    std::optional<double> remembered;
};

}  // namespace graft
