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
    }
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
                 {"warnings", report.warnings}};
    json.update(Json(report.origin));
    for (const TestCase& test : report.tests) {
        if (is_problem(test.status)) {
            json[is_failure(test.status) ? "failures" : "known_bad"].push_back(
                {{"group", test.group}, {"name", test.name}, {"message", test.message}});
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
