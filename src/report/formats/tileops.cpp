#include <fmt/core.h>

#include <algorithm>

#include "report/formats/formats.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Properties = std::map<std::string, std::string>;

constexpr const char* kLatencyProperty = "tileops_latency_ms";

std::optional<double> numeric_property(const Properties& properties, const std::string& name) {
    return properties.contains(name) ? parse_number(trim(properties.at(name))) : std::nullopt;
}

std::vector<Peer> peers_in(const Properties& properties, double latency) {
    std::map<std::string, double> ratios;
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
    std::vector<Peer> peers;
    std::ranges::transform(ratios, std::back_inserter(peers), [](const auto& each) {
        return Peer{.name = each.first, .ratio = each.second};
    });
    return peers;
}

/// pytest writes local time, with a zone only in its newer versions.
std::optional<UnixTime> parse_timestamp(const std::string& text) {
    const auto time = parse_rfc3339(text);
    return time ? time : parse_rfc3339(text + "Z");
}

}  // namespace

MetricSpec tileops_gauge(std::string gpu, const std::string& op, const std::string& test) {
    return {.id = {.gpu = std::move(gpu),
                   .subject = fmt::format("{}/{}", op, test),
                   .metric = "latency"},
            .format = "junit",
            .unit = "ms",
            .tolerance = {.better = Direction::Lower, .share = 0.10, .floor = 0.01}};
}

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
    return Measurement{.gauge = tileops_gauge("", test.group, test.name),
                       .value = latency,
                       .peers = peers_in(properties, latency)};
}

void account_for(const TestCase& test, const std::string& gpu, Night& night) {
    const auto op = test.properties.find("op");
    const std::string subject = op == test.properties.end()
                                    ? test.name
                                    : tileops_gauge("", op->second, test.name).id.subject;
    night.accounted_for[subject].insert(gpu);
}

void add_junit(std::vector<TestCase> tests, const std::string& file, Night& night) {
    night.scope.formats.insert("junit");
    if (std::ranges::all_of(
            tests, [](const TestCase& test) { return test.status == CheckStatus::Skipped; })) {
        night.add_failure("input", file, "no test ran");
    } else {
        night.note_origin({.time = parse_timestamp(tests.front().started).value_or(0)});
    }
    for (TestCase& test : tests) {
        if (auto measurement = take_tileops_measurement(test)) {
            night.measurements.push_back(*std::move(measurement));
        } else if (test.status != CheckStatus::Passed) {
            account_for(test, "", night);
        }
        night.tests.push_back(std::move(test));
    }
}

}  // namespace graft
