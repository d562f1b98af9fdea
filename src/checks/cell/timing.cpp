#include "checks/cell/timing.hpp"

#include "recipe/checks/direction.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool sounds_like_time(const std::string& name) {
    static const Pattern words(
        "(?i)latenc|duration|elapsed|second|throughput|speed|bandwidth|flops|ttft|tpot|times?(?:$|[^a-z])|"
        "(?:^|[^a-z])(?:ns|us|ms|s|secs?|tput|itl|p[0-9]{2,}|[fqrt]ps|iops|[kmgt]bps)(?:$|[^a-z])");
    return words.last_match(name).has_value();
}

bool sounds_like_quality(const std::string& name) {
    static const Pattern words(
        "(?i)accura|accept|loss|error|match|perplexity|precision|recall|gsm8k|mmlu|gpqa|humaneval|"
        "(?:^|[^a-z])(?:acc|f1)(?:$|[^a-z])");
    return words.last_match(name).has_value();
}

bool is_unit_without_time(const std::string& unit) {
    static const Pattern units(
        "(?i)^ *(?:%|percent|[kmgt]?i?b|bytes|tokens|tests|files|count|db|w|j) *$");
    return units.last_match(unit).has_value();
}

Timing timing_of_metric(const std::string& name, const MetricScale& scale) {
    if (infer_direction(scale.unit, false, false) != Direction::Unknown ||
        sounds_like_time(scale.unit) || sounds_like_time(name)) {
        return Timing::Measured;
    }
    const bool is_exact = scale.unit.empty() && scale.min && scale.min == scale.max;
    return is_unit_without_time(scale.unit) || sounds_like_quality(name) || is_exact
               ? Timing::None
               : Timing::Unknown;
}

bool is_time(const MetricValue& metric) {
    return timing_of_metric(metric.name, metric.scale) == Timing::Measured;
}

}  // namespace

Timing timing_of(const Check& check) {
    const auto metrics = set_of(check.metrics, [](const MetricRule& rule) {
        return timing_of_metric(rule.name, rule.scale);
    });
    if (metrics.contains(Timing::Unknown)) {
        return Timing::Unknown;
    }
    return check.is_smoke || metrics.contains(Timing::Measured) ? Timing::Measured : Timing::None;
}

bool failed_only_for_its_times(const CheckResult& result) {
    const auto is_breached = [](const MetricValue& metric) {
        return !metric.value || !metric.scale.breach(*metric.value).empty();
    };
    const std::vector<MetricValue> breached = filtered(result.metrics, is_breached);
    return result.status == CheckStatus::Failed && result.exit_code == 0 && !breached.empty() &&
           std::ranges::all_of(
               breached,
               [](const MetricValue& metric) { return metric.value && is_time(metric); }) &&
           std::ranges::none_of(result.tests, is_failure, &TestCase::status);
}

void drop_times(CheckResult& result) {
    for (MetricValue& metric : result.metrics) {
        metric.value = is_time(metric) ? std::nullopt : metric.value;
    }
    for (TestCase& test : result.tests) {
        std::erase_if(test.properties,
                      [](const auto& property) { return sounds_like_time(property.first); });
    }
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
