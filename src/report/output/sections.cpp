#include "report/output/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "support/http/url.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Row = TextRow;

std::string name_of(const NightTest& test) {
    return test.name.empty() ? test.group : test.label();
}

Text linked_log(const fs::path& log, const std::optional<fs::path>& directory) {
    if (log.empty() || !directory) {
        return log.native();
    }
    Strings parts;
    for (const fs::path& part :
         fs::absolute(log).lexically_normal().lexically_relative(*directory)) {
        parts.push_back(percent_encode(part.native()));
    }
    return {log, join(parts, "/")};
}

/// Says "tonight" only where earlier nights are known to have been good.
std::string since_text(const std::optional<Origin>& first, bool knows_earlier,
                       const Report& report) {
    if (first && !first->is_rerun_of(report.origin)) {
        return first->day();
    }
    return knows_earlier ? "tonight" : "";
}

Section failures(const Report& report, const std::optional<fs::path>& directory) {
    Section section{.title = "Failures", .header = {"Test", "Reason", "Failing since", "Log"}};
    for (const NightTest& test : report.tests) {
        if (is_failure(test.status)) {
            section.rows.push_back(
                {name_of(test), test.message,
                 since_text(test.record.failing_since, test.record.last_pass.has_value(), report) +
                     (test.record.is_flaky ? ", flaky" : ""),
                 linked_log(test.log, directory)});
        }
    }
    return section;
}

Section known_bad_tests(const Report& report) {
    Section section{.title = "Known-bad", .header = {"Test", "Reason"}};
    for (const NightTest& test : report.tests) {
        if (test.status == CheckStatus::KnownBad) {
            section.rows.push_back({name_of(test), test.message});
        }
    }
    return section;
}

Section flaky_tests(const Report& report) {
    return {.title = "Flaky",
            .header = {"Test", "GPU", "Failed"},
            .rows = transformed(report.flaky, [](const FlakyTest& each) {
                return Row{std::string(trim(each.cell.label + " " + each.test)), each.cell.gpu,
                           fmt::format("{} of the last {} nights", each.record.failures,
                                       each.record.nights)};
            })};
}

Section new_commits(const Report& report) {
    return {.title = "Commits since the last good night",
            .header = {"Commit", "Subject", "Author"},
            .rows = transformed(report.commits, [&](const LoggedCommit& each) {
                return Row{linked_commit(short_commit(each.id), each.id, report.repository),
                           each.subject, each.author};
            })};
}

Section all_nights(const Report& report) {
    Section section{.title = "Nights",
                    .header = {"Night", "Commit", "Failures", "Regressions", "Image"}};
    for (const auto& [origin, failed, regressed] : std::views::reverse(report.nights)) {
        section.rows.push_back({origin.day(), short_commit(origin.commit), std::to_string(failed),
                                std::to_string(regressed), linked_image(origin.image)});
    }
    return section;
}

std::vector<Detail> log_endings(const Report& report, const std::optional<fs::path>& directory) {
    constexpr std::size_t kMostLogs = 20;
    std::vector<Detail> details;
    std::set<fs::path> seen;
    for (const NightTest& test : report.tests) {
        const std::string title = test.cell ? test.cell->label : "";
        if (is_failure(test.status) && !title.empty() && !test.log.empty() &&
            details.size() < kMostLogs && seen.insert(test.log).second) {
            details.push_back({.title = title,
                               .facts = {{"Log", linked_log(test.log, directory)}},
                               .excerpt = tail_of_log(test.log)});
        }
    }
    return filtered(std::move(details), [](const Detail& each) { return !each.excerpt.empty(); });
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

Section regressions(const Report& report) {
    Section section{
        .title = "Regressions",
        .header = {"Measurement", "GPU", "Baseline", "Now", "Change", "Worse since", "Rerun"}};
    for (const Comparison& each : report.measurements) {
        if (each.trend == Trend::Regressed) {
            section.rows.push_back(concatenated(
                row_of(each), Row{since_text(each.expected.worse_since, true, report),
                                  std::string(each.rerun ? to_string(*each.rerun) : "")}));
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
    for (const NightTest& test : report.tests) {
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
            .emplace_back(
                best == peers.end() ? "" : fmt::format("{:.2f} of {}", best->second, best->first));
    }
    return section;
}

Section changes(std::string title, const char* noun, const std::vector<ValueChange>& list) {
    Section section{.title = std::move(title), .header = {noun, "Before", "After", "Compare"}};
    for (const auto& [name, before, after, link] : list) {
        section.rows.push_back(
            {name, before.empty() ? "-" : before, after.empty() ? "-" : after, {link, link}});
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
    const Origin good = report.last_good().value_or(Origin());
    return without_empty(Facts{
        {"Time", format_time(report.origin.time, "%F %H:%M UTC")},
        {"Image", linked_image(report.origin.image)},
        {"Tags", join(report.tags, ", ")},
        {"Last good", linked_image(good.image)},
        {"Commit", linked_commit(report.origin.commit, report.origin.commit, report.repository)},
        {"Run", {report.run_page, report.run_page}},
        {"GPU", join(gpus, ", ")},
        {"Tests",
         fmt::format("{} passed, {} failed, {} known-bad, {} skipped",
                     report.count(CheckStatus::Passed), report.failures(),
                     report.count(CheckStatus::KnownBad), report.count(CheckStatus::Skipped))},
        {"Measurements", fmt::format("{} compared, {} with no baseline",
                                     report.measurements.size() - report.count(Trend::New),
                                     report.count(Trend::New))},
        {"Warning", join(report.warnings, "; ")},
        {"Next", report.next_command}});
}

}  // namespace

Page page_of(const Report& report, const std::optional<fs::path>& directory) {
    std::vector<Section> sections{failures(report, directory),
                                  regressions(report),
                                  absent("Vanished", report.vanished),
                                  measurements_with(report, "Improvements", Trend::Improved),
                                  measurements_with(report, "Accepted changes", Trend::Accepted),
                                  absent("Accepted as gone", report.retired),
                                  slower_than_peers(report),
                                  flaky_tests(report),
                                  known_bad_tests(report),
                                  new_commits(report),
                                  all_nights(report)};
    if (report.diff) {
        append(sections, sections_of(*report.diff));
    }
    sections.push_back(all_tests(report));
    sections.push_back(all_measurements(report));
    return {.title = headline_of(report),
            .facts = facts_of(report),
            .sections = without_empty(std::move(sections)),
            .details = log_endings(report, directory)};
}

std::vector<Section> sections_of(const ImageDiff& diff) {
    return without_empty(
        std::vector{changes("Changed commits", "Source", diff.commits),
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

}  // namespace graft
