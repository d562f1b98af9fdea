// The commands that compare nights and images.

#include <fmt/core.h>

#include <algorithm>

#include "cli/actions/step_results.hpp"
#include "cli/report_inputs.hpp"
#include "report/history/history_file.hpp"
#include "report/output/output.hpp"
#include "report/output/sections.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::size_t kMostRows = 20;

std::string as_terminal_text(const Section& section, std::size_t most) {
    Rows rows{section.header};
    for (const auto& row : std::span(section.rows).first(std::min(most, section.rows.size()))) {
        std::ranges::transform(row, std::back_inserter(rows.emplace_back()), brief_cell);
    }
    return fmt::format(
        "\n{} ({})\n{}{}", section.title, section.rows.size(), format_table(rows),
        section.rows.size() > most ? fmt::format("and {} more\n", section.rows.size() - most) : "");
}

std::string as_terminal_text(const Report& report) {
    Rows facts;
    for (const auto& [name, value] : facts_of(report)) {
        facts.push_back({name, value});
    }
    std::string text = fmt::format("{}\n{}", headline_of(report), format_table(facts));
    for (const Section& section : sections_of(report)) {
        text += section.is_folded ? "" : as_terminal_text(section, kMostRows);
    }
    return text;
}

bool is_html(const fs::path& file) {
    return to_lower(file.extension().native()) == ".html";
}

void require_sound_outputs(const Arguments& arguments) {
    for (const fs::path file : arguments.outputs) {
        if (!is_html(file) && to_lower(file.extension().native()) != ".md") {
            throw Error(ErrorKind::BadInput,
                        fmt::format("-o: '{}' ends in neither .md nor .html", file.native()),
                        "for JSON, use --json");
        }
    }
    std::vector<std::string> inputs = arguments.files;
    inputs.push_back(arguments.history);
    for (const std::string& input : inputs) {
        if (!input.empty() && !arguments.regressions.empty() &&
            fs::weakly_canonical(fs::absolute(input)) ==
                fs::weakly_canonical(fs::absolute(arguments.regressions))) {
            throw Error(ErrorKind::BadInput, fmt::format("--regressions would overwrite {}", input),
                        "name a new file");
        }
    }
}

void write_output(const std::string& name, std::string_view text) {
    const fs::path file = fs::absolute(name);
    make_directories(file.parent_path());
    replace_file(file, text, Durability::Cache);
}

/// Only by digests, since a tag may have moved, and never by reading a layer.
void add_diff(Report& report, Console& console) {
    const auto worst = std::ranges::find_if(report.measurements, [](const Comparison& each) {
        return each.trend == Trend::Regressed && each.expected.last_good;
    });
    const std::string good = worst == report.measurements.end()
                                 ? ""
                                 : worst->expected.last_good.value_or(Origin()).image;
    if (!contains(good, '@') || !contains(worst->measurement.origin.image, '@')) {
        return;
    }
    const auto compare = [&] {
        Workspace workspace(Store::default_home(), console);
        const auto find = [&](const std::string& name) {
            return NamedImage{.name = name, .image = workspace.find(Location::parse(name))};
        };
        report.diff = diff_images(find(good), find(worst->measurement.origin.image),
                                  MissingIndexes::LeaveFilesOut, workspace);
    };
    best_effort(compare, [&](const Error& error) {
        console.warn(
            fmt::format("cannot compare the image with the last good one: {}", error.what()));
    });
}

}  // namespace

ExitStatus report_command(const Arguments& arguments, Console& console) {
    require_sound_outputs(arguments);
    const std::chrono::seconds age =
        age_from(arguments.older_than.empty() ? "180d" : arguments.older_than);
    std::optional<HistoryUpdate> update;
    if (arguments.record || (!arguments.patterns.empty() && !arguments.history.empty())) {
        update.emplace(arguments.history);
    }
    const History history = update ? update->history() : earlier_nights_from(arguments, console);
    Report report = report_on(arguments.files, history, arguments, console);
    if (update) {
        report.record_in(update->history());
        update->history().prune(age);
        update->commit(console);
        update.reset();
    }
    if (!arguments.no_diff) {
        add_diff(report, console);
    }
    for (const std::string& file : arguments.outputs) {
        write_output(file,
                     is_html(file) ? report_as_html(report, history) : report_as_markdown(report));
    }
    if (!arguments.regressions.empty()) {
        write_output(arguments.regressions, regressions_as_json(report));
    }
    add_to_summary(report_as_markdown(report), console);
    console.result(arguments.json ? report_as_json(report) : as_terminal_text(report));
    return report.passed() ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

ExitStatus diff_command(const Arguments& arguments, Console& console) {
    Workspace workspace(Store::default_home(), console);
    const auto find = [&](const std::string& name) {
        const Location location = Location::parse(name);
        const Image image = workspace.find(
            arguments.pull ? location : workspace.prefer_local(location), platform_from(arguments));
        return NamedImage{
            .name = fmt::format("{}@{}", display_name(location.place), image.digest().str()),
            .image = image};
    };
    const ImageDiff diff = diff_images(find(arguments.image), find(arguments.destination),
                                       MissingIndexes::ReadLayers, workspace);
    std::string text = format_table({{"From", diff.from}, {"To", diff.to}});
    const std::vector<Section> sections = sections_of(diff);
    for (const Section& section : sections) {
        text +=
            as_terminal_text(section, arguments.all || !section.is_folded ? SIZE_MAX : kMostRows);
    }
    if (diff.rewritten > 0) {
        text += fmt::format(
            "\nFiles of the same size in different layers, which may or may not differ: {}\n",
            diff.rewritten);
    } else if (sections.empty()) {
        text += "\nNo differences\n";
    }
    console.result(arguments.json ? pretty_json(diff) : text);
    return ExitStatus::Done;
}

}  // namespace graft
