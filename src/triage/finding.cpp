#include "triage/finding.hpp"

#include <algorithm>

#include "support/vectors.hpp"

namespace graft {

Finding judge_statuses(bool failed_before, const std::vector<CheckStatus>& repeats,
                       const std::vector<CheckStatus>& good) {
    const bool has_passed = contains(repeats, CheckStatus::Passed);
    const bool has_failed = contains(repeats, CheckStatus::Failed);
    if (!has_passed && !has_failed) {
        return Finding::Error;
    }
    if (!has_passed) {
        return !contains(good, CheckStatus::Failed) || contains(good, CheckStatus::Passed)
                   ? Finding::Confirmed
                   : Finding::Environment;
    }
    return has_failed || failed_before ? Finding::Flaky : Finding::Noise;
}

std::optional<double> Samples::reference() const {
    if (good.empty()) {
        return baseline;
    }
    const double today = tolerance.typical(good);
    return baseline && tolerance.loss(today, *baseline) > 0 && !tolerance.is_worse(today, *baseline)
               ? *baseline
               : today;
}

Finding Samples::judge() const {
    const std::optional<double> bar = reference();
    if (!bar || suspect.empty()) {
        return Finding::Error;
    }
    const Tolerance half = tolerance.halved();
    const bool any_is_bad =
        std::ranges::any_of(suspect, [&](double value) { return tolerance.is_worse(value, *bar); });
    const bool any_is_fine =
        std::ranges::any_of(suspect, [&](double value) { return !half.is_worse(value, *bar); });
    if (any_is_bad && any_is_fine) {
        return Finding::Flaky;
    }
    return tolerance.is_worse(tolerance.typical(suspect), *bar) ? Finding::Confirmed
                                                                : Finding::Noise;
}

}  // namespace graft
