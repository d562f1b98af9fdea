#pragma once

#include "report/measurement.hpp"

namespace graft {

/// The bar for one measurement, as its nights come in. It is the median of its first twenty usual
/// nights, and then stands still, so that neither drift nor a lasting regression can wear it down.
/// Three better nights in a row start it afresh.
struct Baseline {
    std::vector<double> values;
    /// The latest nights, if they were all better.
    std::vector<double> better;

    [[nodiscard]] std::optional<double> value(const Tolerance& tolerance) const;
    /// Says whether the night was no regression. An accepted one starts it afresh.
    bool add(double night, bool is_accepted, const Tolerance& tolerance);

    /// `value`, once `add` has worked it out.
    std::optional<double> remembered;
};

}  // namespace graft
