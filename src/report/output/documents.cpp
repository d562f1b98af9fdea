#include "report/output/output.hpp"
#include "support/json_fields.hpp"

namespace graft {

void for_each_field(Is<MeasurementId> auto& id, const auto& visit) {
    visit("name", id.name());
    visit("gpu", id.gpu);
}

void for_each_field(Is<Comparison> auto& each, const auto& visit) {
    const MetricSpec& spec = each.measurement.spec;
    for_each_field(spec.id, visit);
    visit("cell", each.measurement.cell);
    visit("trend", to_string(each.trend));
    visit("value", each.measurement.value);
    visit("unit", spec.unit);
    visit("better", to_string(spec.tolerance.better));
    visit("tolerance", spec.tolerance.share);
    visit("baseline", each.expected.baseline);
    visit("nights", each.expected.nights);
    visit("percent", each.percent());
    visit("faster_peers", each.faster_peers());
    if (each.trend == Trend::Regressed) {
        visit.if_set("last_good", each.expected.last_good);
        visit("since", each.expected.worse_since.value_or(each.measurement.origin));
        visit("rerun", each.rerun ? Json(to_string(*each.rerun)) : Json());
    }
}

void for_each_field(Is<FlakyTest> auto& flaky, const auto& visit) {
    visit("cell", flaky.cell.label);
    visit("gpu", flaky.cell.gpu);
    visit("test", flaky.test);
    visit("failures", flaky.record.failures);
    visit("nights", flaky.record.nights);
}

void for_each_field(Is<LoggedCommit> auto& commit, const auto& visit) {
    visit("commit", commit.id);
    visit("subject", commit.subject);
    visit("author", commit.author);
}

void for_each_field(Is<History::Summary> auto& night, const auto& visit) {
    visit("time", to_rfc3339(night.origin.time));
    visit("image", night.origin.image);
    visit("commit", night.origin.commit);
    visit("failures", night.failures);
    visit("regressions", night.regressions);
}

std::string report_as_json(const Report& report) {
    Json json = {{"passed", report.passed()},
                 {"tests", count_statuses(report.tests)},
                 {"failures", Json::array()},
                 {"known_bad", Json::array()},
                 {"regressions", Json::array()},
                 {"improvements", Json::array()},
                 {"measurements", report.measurements},
                 {"vanished", report.vanished},
                 {"diff", report.diff},
                 {"flaky", report.flaky},
                 {"commits", report.commits},
                 {"nights", report.nights},
                 {"next", report.next_command},
                 {"warnings", report.warnings}};
    json.update(Json(report.origin));
    for (const NightTest& test : report.tests) {
        if (is_problem(test.status)) {
            json[is_failure(test.status) ? "failures" : "known_bad"].push_back(
                {{"group", test.group},
                 {"name", test.name},
                 {"message", test.message},
                 {"log", test.log},
                 {"since", test.record.failing_since}});
        }
    }
    for (const Comparison& each : report.measurements) {
        if (each.trend == Trend::Regressed || each.trend == Trend::Improved) {
            json[each.trend == Trend::Regressed ? "regressions" : "improvements"].push_back(each);
        }
    }
    return pretty_json(json);
}

}  // namespace graft
