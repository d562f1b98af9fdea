#include <fmt/core.h>

#include <algorithm>

#include "report/formats/formats.hpp"
#include "report/history/history_file.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Properties = std::map<std::string, std::string>;

constexpr const char* kLatencyProperty = "tileops_latency_ms";

std::optional<double> numeric_property(const Properties& properties, const std::string& name) {
    return properties.contains(name) ? parse_number(trim(properties.at(name))) : std::nullopt;
}

PeerRatios peers_in(const Properties& properties, double latency) {
    PeerRatios ratios;
    for (const auto& [name, text] : properties) {
        std::string_view tag = name;
        if ((!consume_suffix(tag, "_ratio") && !consume_suffix(tag, "_latency_ms")) ||
            tag == "tileops") {
            continue;
        }
        const std::string prefix(tag);
        const double ratio =
            numeric_property(properties, prefix + "_ratio")
                .value_or(numeric_property(properties, prefix + "_latency_ms").value_or(0) /
                          latency);
        if (ratio > 0) {
            ratios.try_emplace(prefix == "baseline" && properties.contains("baseline_tag")
                                   ? properties.at("baseline_tag")
                                   : prefix,
                               ratio);
        }
    }
    return ratios;
}

MetricSpec tileops_spec(std::string gpu, const std::string& op, const std::string& test) {
    return {.id = {.gpu = std::move(gpu),
                   .subject = fmt::format("{}/{}", op, test),
                   .metric = "latency"},
            .format = InputFormat::Junit,
            .unit = "ms",
            .tolerance = {.better = Direction::Lower, .share = 0.10, .floor = 0.01}};
}

}  // namespace

std::optional<Measurement> take_tileops_measurement(TestCase& test) {
    const Properties& properties = test.properties;
    if (properties.contains("op") && !properties.at("op").empty()) {
        test.group = properties.at("op");
    }
    if (test.status != CheckStatus::Passed) {
        return std::nullopt;
    }
    const auto fail = [&](const char* name) {
        test.status = CheckStatus::Failed;
        test.message = properties.contains(name)
                           ? fmt::format("its {} is '{}'", name, properties.at(name))
                           : fmt::format("it has no {}", name);
        return std::nullopt;
    };
    if (properties.contains("max_abs_err") && !numeric_property(properties, "max_abs_err")) {
        return fail("max_abs_err");
    }
    if (std::ranges::none_of(properties, [](const auto& each) {
            return each.first.starts_with("tileops_") || each.first == "baseline_latency_ms";
        })) {
        return std::nullopt;
    }
    const double latency = numeric_property(properties, kLatencyProperty).value_or(0);
    if (latency <= 0) {
        return fail(kLatencyProperty);
    }
    return Measurement{.spec = tileops_spec("", test.group, test.name),
                       .value = latency,
                       .peers = peers_in(properties, latency)};
}

void account_for(const TestCase& test, const std::string& gpu, Night& night) {
    const auto op = test.properties.find("op");
    const std::string subject = op == test.properties.end()
                                    ? test.name
                                    : tileops_spec("", op->second, test.name).id.subject;
    night.accounted_for[subject].insert(gpu);
}

void add_junit(std::vector<TestCase> tests, const std::string& file, Night& night) {
    night.scope.formats.insert(InputFormat::Junit);
    if (std::ranges::all_of(
            tests, [](const TestCase& test) { return test.status == CheckStatus::Skipped; })) {
        night.add_failure("input", file, "no test ran");
    } else {
        // pytest writes local time, with a zone only in its newer versions.
        const std::string& started = tests.front().started;
        night.note_origin(
            {.time = parse_rfc3339(started).value_or(parse_rfc3339(started + "Z").value_or(0))});
    }
    const CellId cell{.label = fs::path(file).filename()};
    CellOutcome outcome{.origin = std::make_shared<const Origin>()};
    for (TestCase& test : tests) {
        if (auto measurement = take_tileops_measurement(test)) {
            night.measurements.push_back(*std::move(measurement));
        } else if (test.status != CheckStatus::Passed) {
            account_for(test, "", night);
        }
        const std::string label = is_failure(test.status) ? test.label() : "";
        if (!label.empty()) {
            outcome.status = CheckStatus::Failed;
            outcome.failed_tests.push_back(label);
        }
        night.tests.push_back(
            {std::move(test), label.empty() ? std::nullopt : std::optional(cell), label});
    }
    night.add_outcome(cell, std::move(outcome));
}

History read_tileops_history(const Json& json) {
    History history;
    for (const Json& run : json.at("runs").get_ref<const Json::array_t&>()) {
        const auto day = run.at("date").get<std::string>();
        const Origin origin{.time = parse_history_time(day + "T00:00:00Z"),
                            .commit = optional_member<std::string>(run, "commit")};
        const auto gpu = optional_member<std::string>(run, "gpu");
        for (const auto& [op, tests] : run.at("ops").items()) {
            for (const auto& [test, figures] : tests.items()) {
                if (const Json& latency = member(member(figures, "tileops"), "latency_ms");
                    latency.is_number()) {
                    const MetricSpec spec = tileops_spec(gpu == "N/A" ? "" : gpu, op, test);
                    history.record({.spec = spec, .value = latency, .origin = origin}, false);
                }
            }
        }
    }
    return history;
}

}  // namespace graft
