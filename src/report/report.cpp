#include "report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Trend trend_of(const Measurement& measurement, const std::optional<double>& baseline,
               bool is_accepted) {
    if (!baseline) {
        return Trend::New;
    }
    const Tolerance& tolerance = measurement.spec.tolerance;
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
        scope.gpus.insert(each.spec.id.gpu);
    }
    return scope;
}

/// A history may serve several jobs and GPU types, each reported by itself. A night answers for
/// a series if it has the series' GPU type and format, or those that the series was reported with.
bool answers_for(const ReportScope& tonight, const History::Series& series) {
    const auto overlap = [](const auto& some, const auto& others) {
        return std::ranges::any_of(some, [&](const auto& each) { return others.contains(each); });
    };
    return (tonight.formats.contains(series.spec.format) ||
            overlap(tonight.formats, series.scope.formats)) &&
           (tonight.gpus.empty() || tonight.gpus.contains(series.spec.id.gpu) ||
            (!tonight.is_of_one_gpu && overlap(tonight.gpus, series.scope.gpus)));
}

std::vector<MeasurementId> find_vanished(const Night& night, const ReportScope& scope,
                                         const History& history) {
    const auto present = set_of(night.measurements, [](const auto& each) { return each.spec.id; });
    std::vector<MeasurementId> vanished;
    for (const auto& [id, series] : history.series) {
        const auto is_accounted_for = [&night, gpu = id.gpu](const std::string& name) {
            const auto found = night.accounted_for.find(name);
            return found != night.accounted_for.end() &&
                   (found->second.contains("") || found->second.contains(gpu));
        };
        // A JUnit test that never ran is known by its name alone, without its group.
        const bool is_explained = is_accounted_for(id.subject) ||
                                  (!series.cell.empty() && is_accounted_for(series.cell)) ||
                                  (series.spec.format == InputFormat::Junit &&
                                   is_accounted_for(std::string(cut(id.subject, "/").after)));
        if (!present.contains(id) && !is_explained && answers_for(scope, series)) {
            vanished.push_back(id);
        }
    }
    return vanished;
}

/// Dates each failure, and finds the flaky among tonight's cells and their tests.
void add_track_records(const History& history, Report& report) {
    std::multimap<CellId, NightTest*> failures;
    for (NightTest& test : report.tests) {
        if (test.cell && is_failure(test.status)) {
            failures.emplace(*test.cell, &test);
        }
    }
    for (const auto& [cell, outcome] : report.outcomes) {
        const std::vector<CellOutcome> nights = history.nights_until(cell, outcome);
        for (auto [each, end] = failures.equal_range(cell); each != end; ++each) {
            each->second->record = TrackRecord::of(nights, each->second->label_in_cell);
        }
        std::set<std::string> names;
        for (const CellOutcome& night :
             std::span(nights).last(std::min(nights.size(), TrackRecord::kRecentNights))) {
            names.insert(night.failed_tests.begin(), night.failed_tests.end());
        }
        for (const std::string& name : names.empty() ? std::set{std::string()} : names) {
            if (TrackRecord record = TrackRecord::of(nights, name); record.is_flaky) {
                report.flaky.push_back({.cell = cell, .test = name, .record = std::move(record)});
            }
        }
    }
}

std::string gpus_in(const History& history) {
    std::set<std::string> gpus;
    for (const auto& [id, series] : history.series) {
        gpus.insert(id.gpu.empty() ? "one with no name" : id.gpu);
    }
    return join(gpus, ", ");
}

}  // namespace

std::optional<double> Comparison::percent() const {
    const double baseline = expected.baseline.value_or(0);
    return baseline == 0 ? std::nullopt
                         : std::optional(100 * (measurement.value - baseline) / std::abs(baseline));
}

PeerRatios Comparison::faster_peers() const {
    constexpr double kAlertRatio = 0.8;
    PeerRatios peers = measurement.peers;
    std::erase_if(peers,
                  [](const PeerRatios::value_type& peer) { return peer.second >= kAlertRatio; });
    return peers;
}

Report Report::compare(Night night, const History& history, const Strings& accepted) {
    std::set<std::string> unused(accepted.begin(), accepted.end());
    const auto is_accepted = [&](const MeasurementId& id) {
        const auto matches = [&](const std::string& glob) { return id.matches(glob); };
        std::erase_if(unused, matches);
        return std::ranges::any_of(accepted, matches);
    };
    Report report{.origin = night.origin,
                  .repository = night.repository,
                  .tags = night.tags,
                  .scope = scope_of(night),
                  .tests = std::move(night.tests),
                  .outcomes = std::move(night.outcomes)};
    add_track_records(history, report);
    for (const MeasurementId& id : find_vanished(night, report.scope, history)) {
        (is_accepted(id) ? report.retired : report.vanished).push_back(id);
    }
    for (Measurement& each : night.measurements) {
        History::Expectation expected = history.expect(each);
        const Trend trend = trend_of(each, expected.baseline, is_accepted(each.spec.id));
        const auto rerun = night.reruns.find(each.spec.id.name());
        report.measurements.push_back(
            {.measurement = std::move(each),
             .expected = std::move(expected),
             .trend = trend,
             .rerun = rerun == night.reruns.end() ? std::nullopt : std::optional(rerun->second)});
    }
    for (const std::string& glob : unused) {
        report.warnings.push_back(fmt::format("--accept '{}' matches no measurement", glob));
    }
    if (!history.series.empty() && !report.measurements.empty() &&
        report.count(Trend::New) == report.measurements.size()) {
        report.warnings.push_back(
            "nothing was compared: no earlier night has these measurements on this GPU type; they ran on " +
            gpus_in(history));
    }
    std::ranges::sort(report.measurements, {}, [](const Comparison& each) {
        const Measurement& latest = each.measurement;
        const double loss =
            latest.spec.tolerance.loss(latest.value, each.expected.baseline.value_or(latest.value));
        return std::tuple<Trend, double, const MeasurementId&>(
            each.trend, each.trend < Trend::Steady ? -std::abs(loss) : 0, latest.spec.id);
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
    for (const auto& [cell, outcome] : outcomes) {
        history.record(cell, outcome);
    }
}

std::optional<Origin> Report::last_good() const {
    for (const Comparison& each : measurements) {
        if (each.trend == Trend::Regressed && each.expected.last_good) {
            return each.expected.last_good;
        }
    }
    for (const NightTest& test : tests) {
        if (const auto& pass = test.record.last_pass) {
            return *pass->origin;
        }
    }
    return std::nullopt;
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
            throw Error::bad_input("{}: {}", test.name, test.message);
        }
    }
    History history;
    const ReportScope scope = scope_of(night);
    for (const Measurement& each : night.measurements) {
        history.record(each, false, scope);
    }
    for (const auto& [cell, outcome] : night.outcomes) {
        history.record(cell, outcome);
    }
    return history;
}

Night latest_night_of(const History& history) {
    Night night;
    const auto note = [&](const Origin& origin) {
        night.origin = origin.time < night.origin.time ? night.origin : origin;
    };
    for (const auto& [cell, nights] : history.cells) {
        const CellOutcome& last = night.outcomes[cell] = nights.back();
        note(*last.origin);
        for (const std::string& test :
             last.failed_tests.empty() ? Strings{""} : last.failed_tests) {
            night.tests.push_back(
                {{.group = cell.label, .name = test, .status = last.status}, cell, test});
        }
    }
    for (const auto& [id, series] : history.series) {
        if (!series.points.empty()) {
            const History::Point& last = series.points.back();
            note(history.runs[last.run]);
            night.measurements.push_back({.spec = series.spec,
                                          .value = last.value,
                                          .origin = history.runs[last.run],
                                          .cell = series.cell});
        }
    }
    return night;
}

void assume_gpu(Night& night, const History& history, Reporter& reporter) {
    std::multimap<std::string, MeasurementId*> unplaced;
    for (Measurement& each : night.measurements) {
        if (each.spec.id.gpu.empty() && each.cell.empty()) {
            unplaced.emplace(each.spec.id.name(), &each.spec.id);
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
        throw Error::bad_input("the inputs do not name their GPU, and earlier nights have {}",
                               join(gpus, " and "))
            .with_hint("say which with --gpu");
    }
    reporter.warn("the inputs do not name their GPU; taking it to be {}, as on earlier nights",
                  *gpus.begin());
    for (const auto& [name, id] : unplaced) {
        id->gpu = *gpus.begin();
    }
}

}  // namespace graft
