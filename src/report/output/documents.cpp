#include <cmath>

#include "report/output/output.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

Json encode(const MeasurementId& id) {
    return {{"name", id.name()}, {"gpu", id.gpu}};
}

Json encode(const std::vector<MeasurementId>& ids) {
    Json list = Json::array();
    for (const MeasurementId& id : ids) {
        list.push_back(encode(id));
    }
    return list;
}

Json encode(const Comparison& each) {
    const auto& [id, format, unit, tolerance] = each.measurement.gauge;
    Json json = encode(id);
    json.update({{"cell", each.measurement.cell},
                 {"trend", to_string(each.trend)},
                 {"value", each.measurement.value},
                 {"unit", unit},
                 {"better", to_string(tolerance.better)},
                 {"tolerance", tolerance.share},
                 {"baseline", nullable(each.expected.baseline)},
                 {"nights", each.expected.nights},
                 {"percent", nullable(each.percent())},
                 {"faster_peers", Json::object()}});
    for (const auto& [name, ratio] : each.faster_peers()) {
        json["faster_peers"][name] = ratio;
    }
    if (const auto& good = each.expected.last_good; good && each.trend == Trend::Regressed) {
        json["last_good"] = {
            {"time", to_rfc3339(good->time)}, {"image", good->image}, {"commit", good->commit}};
    }
    return json;
}

/// One of ATOM's configurations, gathered from its measurements.
struct Configuration {
    Json result;
    Json metrics = Json::object();
    std::string model_id;
    bool has_regressed = false;
};

}  // namespace

std::string report_as_json(const Report& report) {
    Json json = {{"passed", report.passed()},     {"time", to_rfc3339(report.origin.time)},
                 {"image", report.origin.image},  {"commit", report.origin.commit},
                 {"failures", Json::array()},     {"known_bad", Json::array()},
                 {"regressions", Json::array()},  {"improvements", Json::array()},
                 {"measurements", Json::array()}, {"vanished", encode(report.vanished)},
                 {"diff", nullable(report.diff)}, {"warnings", report.warnings}};
    for (std::size_t i = 0; i < kStatusNames.size(); ++i) {
        json["tests"][std::string(kStatusNames.at(i))] = report.count(static_cast<CheckStatus>(i));
    }
    for (const TestCase& test : report.tests) {
        if (is_failure(test.status) || test.status == CheckStatus::KnownBad) {
            json[is_failure(test.status) ? "failures" : "known_bad"].push_back(
                {{"group", test.group}, {"name", test.name}, {"message", test.message}});
        }
    }
    for (const Comparison& each : report.measurements) {
        json["measurements"].push_back(encode(each));
        if (each.trend == Trend::Regressed || each.trend == Trend::Improved) {
            json[each.trend == Trend::Regressed ? "regressions" : "improvements"].push_back(
                encode(each));
        }
    }
    return pretty_json(json);
}

std::string regressions_as_json(const Report& report) {
    // In the order of ATOM's own.
    std::map<std::tuple<std::string, std::string, std::uint64_t, std::uint64_t, std::uint64_t,
                        std::string, std::string>,
             Configuration>
        configurations;
    for (const Comparison& each : report.measurements) {
        const std::optional<AtomConfiguration>& atom = each.measurement.atom;
        if (!atom) {
            continue;
        }
        const MeasurementId& id = each.measurement.gauge.id;
        Configuration& found = configurations[{atom->backend, atom->model, atom->isl, atom->osl,
                                               atom->conc, id.subject, id.gpu}];
        found.result.update({{"backend", atom->backend},
                             {"model", atom->model},
                             {"isl", atom->isl},
                             {"osl", atom->osl},
                             {"conc", atom->conc}});
        const std::optional<double> percent = each.percent();
        found.metrics[id.metric] = {{"current", each.measurement.value},
                                    {"baseline", nullable(each.expected.baseline)},
                                    {"pct", percent ? std::round(*percent * 100) / 100 : 0.0}};
        found.model_id = atom->model_id;
        found.has_regressed = found.has_regressed || each.trend == Trend::Regressed;
    }
    Json regressions = Json::array();
    Json results = Json::array();
    for (auto& [key, each] : configurations) {
        if (each.has_regressed) {
            regressions.push_back(each.result);
            regressions.back().update({{"model_id", each.model_id}, {"metrics", each.metrics}});
        }
        for (const auto& [metric, figures] : each.metrics.items()) {
            each.result[metric] = figures.at("current");
        }
        results.push_back(each.result);
    }
    return pretty_json({{"timestamp", to_rfc3339(now())},
                        {"regression_count", regressions.size()},
                        {"regressions", regressions},
                        {"all_results", results}});
}

}  // namespace graft
