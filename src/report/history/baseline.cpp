#include "report/history/baseline.hpp"

#include <utility>

namespace graft {
namespace {

/// More nights would steady the baseline little, and would hide more of an early drift.
constexpr std::size_t kNights = 20;
/// With fewer than three values, nothing tells which is the odd one.
constexpr std::size_t kMajority = 3;

}  // namespace

std::optional<double> Baseline::value(const Tolerance& tolerance) const {
    if (remembered || values.empty()) {
        return remembered;
    }
    return tolerance.typical(values);
}

bool Baseline::add(double night, bool is_accepted, const Tolerance& tolerance) {
    if (is_accepted) {
        // An accepted value counts three times, so that two other nights cannot outvote it.
        *this = {.values = std::vector(kMajority, night)};
        return true;
    }
    remembered = value(tolerance);
    const bool is_worse = remembered && tolerance.is_worse(night, *remembered);
    if (remembered && tolerance.is_better(night, *remembered)) {
        better.push_back(night);
    } else {
        better.clear();
    }
    if (better.size() >= kMajority) {
        values = std::exchange(better, {});
        remembered.reset();
    } else if (!is_worse && values.size() < (better.empty() ? kNights : kMajority)) {
        values.push_back(night);
        remembered.reset();
    }
    return !is_worse;
}

}  // namespace graft
