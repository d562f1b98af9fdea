#include "report/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/json_fields.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::array<std::string_view, 3> kInputFormatNames{"atom", "graft", "junit"};

bool exceeds(const Tolerance& tolerance, double share, double amount) {
    constexpr double kRounding = 1e-9;  // 1.1 is not quite 10% above 1
    return share > tolerance.share + (tolerance.is_inclusive ? -kRounding : kRounding) &&
           std::abs(amount) > tolerance.floor * (1 + kRounding);
}

}  // namespace

bool Origin::is_rerun_of(const Origin& other) const {
    constexpr UnixTime kDay = 86'400;
    const bool is_same_digest = image == other.image && contains(image, '@');
    return time / kDay == other.time / kDay &&
           (is_same_digest ||
            (commit == other.commit && (!commit.empty() || image == other.image)));
}

void to_json(Json& json, const Origin& origin) {
    json = {{"time", to_rfc3339(origin.time)}, {"image", origin.image}, {"commit", origin.commit}};
}

void from_json(const Json& json, InputFormat& format) {
    Named named(format, kInputFormatNames);
    json.get_to(named);
}

void to_json(Json& json, InputFormat format) {
    json = Named(format, kInputFormatNames);
}

bool MeasurementId::matches(std::string_view glob) const {
    return name_matches(glob, name()) || name_matches(glob, subject) || name_matches(glob, metric);
}

double Tolerance::loss(double value, double baseline) const {
    if (baseline == 0) {
        return value == 0 ? 0 : HUGE_VAL;
    }
    const double rise = (value - baseline) / std::abs(baseline);
    if (better == Direction::Unknown) {
        return std::abs(rise);
    }
    return better == Direction::Lower ? rise : -rise;
}

bool Tolerance::is_worse(double value, double baseline) const {
    return exceeds(*this, loss(value, baseline), value - baseline);
}

bool Tolerance::is_better(double value, double baseline) const {
    return exceeds(*this, -loss(value, baseline), value - baseline);
}

double Tolerance::typical(std::vector<double> values) const {
    std::ranges::sort(values);
    if (values.size() == 2 && better != Direction::Unknown) {
        return better == Direction::Lower ? values.back() : values.front();
    }
    return std::midpoint(values.at((values.size() - 1) / 2), values.at(values.size() / 2));
}

void apply_overrides(const ToleranceOverrides& overrides, MetricSpec& spec) {
    for (const auto& [glob, share] : overrides) {
        if (spec.id.matches(glob)) {
            spec.tolerance.share = share;
        }
    }
}

}  // namespace graft
