#include "report/output/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Row = Strings;

Section tests_with(const Report& report, std::string title,
                   std::initializer_list<CheckStatus> statuses) {
    Section section{.title = std::move(title), .header = {"Test", "Reason"}};
    for (const TestCase& test : report.tests) {
        if (contains(statuses, test.status)) {
            section.rows.push_back({test.name.empty() ? test.group : test.label(), test.message});
        }
    }
    return section;
}

Row row_of(const Comparison& each) {
    const MetricSpec& spec = each.measurement.spec;
    const std::optional<double>& baseline = each.expected.baseline;
    return {spec.id.name(), spec.id.gpu, baseline ? format_value(*baseline, spec.unit) : "",
            format_value(each.measurement.value, spec.unit), format_change(each)};
}

Section measurements_with(const Report& report, std::string title, Trend trend) {
    Section section{.title = std::move(title),
                    .header = {"Measurement", "GPU", "Baseline", "Now", "Change"}};
    for (const Comparison& each : report.measurements) {
        if (each.trend == trend) {
            section.rows.push_back(row_of(each));
        }
    }
    return section;
}

Section slower_than_peers(const Report& report) {
    std::multimap<double, Row> rows;
    for (const Comparison& each : report.measurements) {
        const MetricSpec& spec = each.measurement.spec;
        for (const auto& [name, ratio] : each.faster_peers()) {
            rows.emplace(ratio, Row{spec.id.name(), format_value(each.measurement.value, spec.unit),
                                    name, fmt::format("{:.2f}", ratio)});
        }
    }
    return {.title = "Slower than a peer",
            .header = {"Measurement", "Now", "Peer", "Ratio"},
            .rows = transformed(rows, [](const auto& each) { return each.second; })};
}

Section absent(std::string title, const std::vector<MeasurementId>& ids) {
    return {
        .title = std::move(title),
        .header = {"Measurement", "GPU"},
        .rows = transformed(ids, [](const MeasurementId& id) { return Row{id.name(), id.gpu}; })};
}

Section all_tests(const Report& report) {
    struct Group {
        std::map<CheckStatus, std::size_t> counts;
        std::optional<double> largest_error;
    };
    std::map<std::string, Group> groups;
    for (const TestCase& test : report.tests) {
        Group& group = groups[test.group];
        ++group.counts[test.status];
        if (const auto error = test.properties.find("max_abs_err");
            error != test.properties.end()) {
            group.largest_error = std::max(group.largest_error.value_or(0),
                                           parse_number(trim(error->second)).value_or(HUGE_VAL));
        }
    }
    Section section{.title = "All tests",
                    .header = {"Group", "Passed", "Failed", "Skipped", "Largest error"},
                    .is_folded = true};
    for (auto& [name, group] : groups) {
        auto& [counts, largest_error] = group;
        section.rows.push_back(
            {name, std::to_string(counts[CheckStatus::Passed]),
             std::to_string(counts[CheckStatus::Failed] + counts[CheckStatus::Error]),
             std::to_string(counts[CheckStatus::Skipped] + counts[CheckStatus::KnownBad]),
             largest_error ? fmt::format("{:.3g}", *largest_error) : ""});
    }
    return section;
}

Section all_measurements(const Report& report) {
    Section section{
        .title = "All measurements",
        .header = {"Measurement", "GPU", "Baseline", "Now", "Change", "Against the best peer"},
        .is_folded = true};
    for (const Comparison& each : report.measurements) {
        const PeerRatios& peers = each.measurement.peers;
        const auto best = std::ranges::min_element(peers, {}, &PeerRatios::value_type::second);
        section.rows.emplace_back(row_of(each))
            .push_back(
                best == peers.end() ? "" : fmt::format("{:.2f} of {}", best->second, best->first));
    }
    return section;
}

Section changes(std::string title, const char* noun, const std::vector<ValueChange>& list) {
    const bool has_links =
        std::ranges::any_of(list, [](const ValueChange& each) { return !each.link.empty(); });
    Section section{.title = std::move(title), .header = {noun, "Before", "After", "Compare"}};
    section.header.resize(has_links ? 4 : 3);
    for (const auto& [name, before, after, link] : list) {
        section.rows
            .emplace_back(
                Row{name, before.empty() ? "-" : before, after.empty() ? "-" : after, link})
            .resize(section.header.size());
    }
    return section;
}

Section file_changes(const ImageDiff& diff) {
    Section section{.title = "Changed files",
                    .header = {"File", "Before", "After", "Growth"},
                    .is_folded = true};
    for (const FileChange& file : diff.files) {
        section.rows.push_back(
            {file.path, file.before ? format_size(*file.before) : "-",
             file.after ? format_size(*file.after) : "-",
             (file.growth() < 0 ? "-" : "+") +
                 format_size(static_cast<std::uint64_t>(std::abs(file.growth())))});
    }
    return section;
}

std::vector<Section> without_empty(std::vector<Section> sections) {
    std::erase_if(sections, [](const Section& section) { return section.rows.empty(); });
    return sections;
}

}  // namespace

std::string headline_of(const Report& report) {
    Strings parts;
    for (const auto& [count, noun] : {std::pair(report.failures(), "failure"),
                                      std::pair(report.count(Trend::Regressed), "regression"),
                                      std::pair(report.vanished.size(), "vanished measurement")}) {
        if (count > 0) {
            parts.push_back(fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"));
        }
    }
    return parts.empty() ? "No failures and no regressions" : join(parts, ", ");
}

Facts facts_of(const Report& report) {
    auto gpus = set_of(report.measurements,
                       [](const Comparison& each) { return each.measurement.spec.id.gpu; });
    gpus.erase("");
    Facts facts{{"Time", format_time(report.origin.time, "%F %H:%M UTC")},
                {"Image", report.origin.image},
                {"Last good", report.diff ? report.diff->from : ""},
                {"Commit", report.origin.commit},
                {"GPU", join(gpus, ", ")},
                {"Tests", fmt::format("{} passed, {} failed, {} known-bad, {} skipped",
                                      report.count(CheckStatus::Passed), report.failures(),
                                      report.count(CheckStatus::KnownBad),
                                      report.count(CheckStatus::Skipped))},
                {"Measurements", fmt::format("{} compared, {} with no baseline",
                                             report.measurements.size() - report.count(Trend::New),
                                             report.count(Trend::New))},
                {"Warning", join(report.warnings, "; ")}};
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

std::vector<Section> sections_of(const Report& report) {
    std::vector<Section> sections{
        tests_with(report, "Failures", {CheckStatus::Failed, CheckStatus::Error}),
        measurements_with(report, "Regressions", Trend::Regressed),
        absent("Vanished", report.vanished),
        measurements_with(report, "Improvements", Trend::Improved),
        measurements_with(report, "Accepted changes", Trend::Accepted),
        absent("Accepted as gone", report.retired),
        slower_than_peers(report),
        tests_with(report, "Known-bad", {CheckStatus::KnownBad})};
    if (report.diff) {
        append(sections, sections_of(*report.diff));
    }
    sections.push_back(all_tests(report));
    sections.push_back(all_measurements(report));
    return without_empty(std::move(sections));
}

std::vector<Section> sections_of(const ImageDiff& diff) {
    return without_empty({changes("Changed commits", "Source", diff.commits),
                          changes("Changed GPU architectures", "Package", diff.architectures),
                          changes("Changed Python packages", "Package", diff.python),
                          changes("Changed Debian packages", "Package", diff.debian),
                          changes("Changed config", "Setting", diff.config), file_changes(diff)});
}

std::string format_value(double value, const std::string& unit) {
    const bool is_large = std::abs(value) >= 1e4 && std::abs(value) < 1e15;
    return (is_large ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value)) +
           (unit.empty() ? "" : " ") + unit;
}

std::string format_change(const Comparison& comparison) {
    if (const auto percent = comparison.percent()) {
        return fmt::format("{:+.1f}%", *percent);
    }
    if (!comparison.expected.baseline) {
        return "new";
    }
    return comparison.measurement.value == 0 ? "none" : "from zero";
}

std::string brief_cell(std::string_view text) {
    constexpr std::size_t kLongest = 300;
    std::size_t end = std::min(text.size(), kLongest);
    while (end < text.size() && end > 0 &&
           (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) {
        --end;  // not inside a character
    }
    std::string line(text.substr(0, end));
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    return end < text.size() ? line + " ..." : line;
}

}  // namespace graft
