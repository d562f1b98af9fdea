#include "checks/cell/timing.hpp"

#include "recipe/checks/direction.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool sounds_like_time(const std::string& name) {
    static const Pattern words(
        "(?i)time|latenc|duration|elapsed|second|throughput|speed|bandwidth|flops|ttft|tpot|"
        "(?:^|[^a-z])(?:ns|us|ms|s|secs?|tput|itl|[fqrt]ps|iops|[kmgt]bps)(?:$|[^a-z])");
    return words.last_match(name).has_value();
}

bool sounds_like_quality(const std::string& name) {
    static const Pattern words(
        "(?i)accura|accept|loss|error|match|perplexity|precision|recall|(?:^|[^a-z])(?:acc|f1)(?:$|[^a-z])");
    return words.last_match(name).has_value();
}

Timing timing_of_metric(const MetricRule& rule) {
    const MetricScale& scale = rule.scale;
    if (infer_direction(scale.unit, false, false) != Direction::Unknown ||
        sounds_like_time(rule.name)) {
        return Timing::Measured;
    }
    const auto is_share = [](const std::optional<double>& bound) {
        return bound && *bound > 0 && *bound <= 1;
    };
    const bool is_exact = scale.min && scale.min == scale.max;
    return !scale.unit.empty() || sounds_like_quality(rule.name) || is_share(scale.min) ||
                   is_share(scale.max) || is_exact
               ? Timing::None
               : Timing::Unknown;
}

}  // namespace

Timing timing_of(const Check& check) {
    const std::vector<Timing> metrics = transformed(check.metrics, timing_of_metric);
    if (check.is_smoke || contains(metrics, Timing::Measured)) {
        return Timing::Measured;
    }
    return contains(metrics, Timing::Unknown) ? Timing::Unknown : Timing::None;
}

bool reports_times(const CheckResult& result) {
    return std::ranges::any_of(result.tests, [](const TestCase& test) {
        return std::ranges::any_of(test.properties, [](const auto& property) {
            return parse_number(property.second) && sounds_like_time(property.first);
        });
    });
}

bool may_be_long(const Check& check) {
    // A timeout is usually several times what its command takes.
    std::chrono::seconds allowed = check.run.timeout.value_or(std::chrono::seconds());
    for (const CheckCommand& command : check.setup) {
        allowed += command.timeout.value_or(std::chrono::seconds());
    }
    return allowed > 3 * kLongCell;
}

}  // namespace graft
