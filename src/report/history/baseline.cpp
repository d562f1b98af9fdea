#include "report/history/baseline.hpp"

#include <utility>

namespace graft {
namespace {

/// More would steady it little, and would hide more of a drift that starts at once.
constexpr std::size_t kNights = 20;
/// Of fewer than three, nothing tells which is the odd one.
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
        *this = {.values = std::vector(
                     kMajority, night)};  // it is no lucky night, so two others cannot outvote it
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
