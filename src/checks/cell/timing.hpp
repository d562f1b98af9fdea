#pragma once

#include "checks/results.hpp"

// A wait for the network spoils a time or a rate, and no other kind of result.
namespace graft {

enum class Timing : std::uint8_t {
    None,
    Measured,
    Unknown,  ///< Neither a metric's unit, its name nor its bounds tell.
};

Timing timing_of(const Check& check);
/// Tests can report times in their properties, which the recipe does not show.
bool reports_times(const CheckResult& result);

/// Only such a failure is forgiven if the cell then passes.
bool failed_only_for_its_times(const CheckResult& result);
void drop_times(CheckResult& result);

/// A cell that runs for longer than this is not worth repeating to spare a whole pull.
inline constexpr std::chrono::minutes kLongCell{10};
/// Judges a check that has never run by the timeouts that its recipe gives it.
bool may_be_long(const Check& check);

}  // namespace graft
