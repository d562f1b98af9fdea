#include "report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text/strings.hpp"

namespace graft {
namespace {

class Acceptance {
public:
    explicit Acceptance(const std::vector<std::string>& globs)
        : globs_(&globs), unused_(globs.begin(), globs.end()) {}

    bool covers(const MeasurementId& id) {
        return std::ranges::count_if(*globs_, [&](const std::string& glob) {
                   const bool matches = id.matches(glob);
                   if (matches) {
                       unused_.erase(glob);
                   }
                   return matches;
               }) > 0;
    }

    [[nodiscard]] const std::set<std::string>& unused() const { return unused_; }

private:
    const std::vector<std::string>* globs_;
    std::set<std::string> unused_;
};

Trend trend_of(const Measurement& measurement, const std::optional<double>& baseline,
               bool is_accepted) {
    if (!baseline) {
        return Trend::New;
    }
    const Tolerance& tolerance = measurement.gauge.tolerance;
    if (tolerance.is_worse(measurement.value, *baseline)) {
        return is_accepted ? Trend::Accepted : Trend::Regressed;
    }
    if (tolerance.is_better(measurement.value, *baseline)) {
        return is_accepted ? Trend::Accepted : Trend::Improved;
    }
    return Trend::Steady;
}

ReportScope scope_of(const Night& night) {
    ReportScope scope = night.scope;
    for (const Measurement& each : night.measurements) {
        scope.gpus.insert(each.gauge.id.gpu);
    }
    return scope;
}

/// One history may serve several jobs and GPU types, each reported by itself. A night answers for
/// a series if it has the series' GPU type and format, or those that the series was reported with.
bool answers_for(const ReportScope& tonight, const History::Series& series) {
    const auto overlap = [](const std::set<std::string>& some,
                            const std::set<std::string>& others) {
        return std::ranges::any_of(some,
                                   [&](const std::string& each) { return others.contains(each); });
    };
    return (tonight.formats.contains(series.gauge.format) ||
            overlap(tonight.formats, series.scope.formats)) &&
           (tonight.gpus.empty() || tonight.gpus.contains(series.gauge.id.gpu) ||
            (!tonight.is_of_one_gpu && overlap(tonight.gpus, series.scope.gpus)));
}

std::vector<MeasurementId> find_vanished(const Night& night, const ReportScope& scope,
                                         const History& history) {
    std::set<MeasurementId> present;
    for (const Measurement& each : night.measurements) {
        present.insert(each.gauge.id);
    }
    std::vector<MeasurementId> vanished;
    for (const auto& [id, series] : history.series) {
        // A test that never ran does not know its op.
        const bool is_explained =
            night.accounts_for(id.subject, id.gpu) ||
            (!series.cell.empty() && night.accounts_for(series.cell, id.gpu)) ||
            (series.gauge.format == "junit" &&
             night.accounts_for(std::string(cut(id.subject, "/").after), id.gpu));
        if (!present.contains(id) && !is_explained && answers_for(scope, series)) {
            vanished.push_back(id);
        }
    }
    return vanished;
}

std::string gpus_in(const History& history) {
    std::set<std::string> gpus;
    for (const auto& [id, series] : history.series) {
        gpus.insert(id.gpu.empty() ? "one with no name" : id.gpu);
    }
    return join(gpus, ", ");
}

}  // namespace

double Comparison::loss() const {
    return measurement.gauge.tolerance.loss(measurement.value,
                                            expected.baseline.value_or(measurement.value));
}

std::optional<double> Comparison::percent() const {
    const double baseline = expected.baseline.value_or(0);
    return baseline == 0 ? std::nullopt
                         : std::optional(100 * (measurement.value - baseline) / std::abs(baseline));
}

std::vector<Peer> Comparison::faster_peers() const {
    constexpr double kAlertRatio = 0.8;
    std::vector<Peer> peers = measurement.peers;
    std::erase_if(peers, [](const Peer& peer) { return peer.ratio >= kAlertRatio; });
    return peers;
}

Report Report::compare(Night night, const History& history,
                       const std::vector<std::string>& accepted) {
    Acceptance acceptance(accepted);
    Report report{
        .origin = night.origin, .scope = scope_of(night), .tests = std::move(night.tests)};
    for (const MeasurementId& id : find_vanished(night, report.scope, history)) {
        (acceptance.covers(id) ? report.retired : report.vanished).push_back(id);
    }
    for (Measurement& each : night.measurements) {
        History::Expectation expected = history.expect(each);
        const Trend trend = trend_of(each, expected.baseline, acceptance.covers(each.gauge.id));
        report.measurements.push_back(
            {.measurement = std::move(each), .expected = std::move(expected), .trend = trend});
    }
    for (const std::string& glob : acceptance.unused()) {
        report.warnings.push_back(fmt::format("--accept '{}' matches no measurement", glob));
    }
    if (!history.series.empty() && !report.measurements.empty() &&
        report.count(Trend::New) == report.measurements.size()) {
        report.warnings.push_back(
            "nothing was compared: no earlier night has these measurements on this GPU type; they ran on " +
            gpus_in(history));
    }
    std::ranges::sort(report.measurements, {}, [](const Comparison& each) {
        return std::tuple<Trend, double, const MeasurementId&>(
            each.trend, each.trend < Trend::Steady ? -std::abs(each.loss()) : 0,
            each.measurement.gauge.id);
    });
    return report;
}

void Report::record_in(History& history) const {
    for (const Comparison& each : measurements) {
        history.record(each.measurement, each.trend == Trend::Accepted, scope);
    }
    for (const MeasurementId& id : retired) {
        history.series.erase(id);
    }
}

std::size_t Report::count(Trend trend) const {
    return static_cast<std::size_t>(std::ranges::count(measurements, trend, &Comparison::trend));
}

std::size_t Report::count(CheckStatus status) const {
    return static_cast<std::size_t>(std::ranges::count(tests, status, &TestCase::status));
}

History history_of(const Night& night) {
    for (const TestCase& test : night.tests) {
        if (test.group == "input" && test.status == CheckStatus::Error) {
            throw Error(ErrorKind::BadInput, fmt::format("{}: {}", test.name, test.message));
        }
    }
    History history;
    const ReportScope scope = scope_of(night);
    for (const Measurement& each : night.measurements) {
        history.record(each, false, scope);
    }
    return history;
}

void assume_gpu(Night& night, const History& history, Reporter& reporter) {
    std::set<std::string> unplaced;
    for (const Measurement& each : night.measurements) {
        if (each.gauge.id.gpu.empty() && each.cell.empty()) {
            unplaced.insert(each.gauge.id.name());
        }
    }
    std::set<std::string> gpus;
    for (const auto& [id, series] : history.series) {
        if (unplaced.contains(id.name())) {
            gpus.insert(id.gpu);
        }
    }
    if (gpus.empty() || gpus.contains("")) {
        return;
    }
    if (gpus.size() > 1) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("the inputs do not name their GPU, and earlier nights have {}",
                                join(gpus, " and ")),
                    "say which with --gpu");
    }
    reporter.warn(
        fmt::format("the inputs do not name their GPU; taking it to be {}, as on earlier nights",
                    *gpus.begin()));
    for (Measurement& each : night.measurements) {
        if (each.gauge.id.gpu.empty() && each.cell.empty()) {
            each.gauge.id.gpu = *gpus.begin();
        }
    }
}

}  // namespace graft
