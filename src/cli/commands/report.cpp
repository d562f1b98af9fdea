#include <fmt/core.h>

#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "cli/flags/night_flags.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "report/formats/formats.hpp"
#include "report/history/history_file.hpp"
#include "report/output/output.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct ReportArguments {
    explicit ReportArguments(CommandLine& line) : night(line) {
        line.operands("RESULT",
                      "graft's results, JUnit XML or ATOM's benchmark JSON, or a directory of them",
                      files);
        line.flag("--record", "Add this night to the history", record);
        line.flag("--accept GLOB",
                  "Make these changes the new baseline, and record the night (repeatable)",
                  accepted);
        line.flag("--older-than AGE", "Drop nights of this age from the history (default: 180d)",
                  into(older_than, parse_age));
        line.flag("--commit ID", "The commit that was tested", night.settings.commit);
        line.flag("--date YYYY-MM-DD", "The night's date, in place of the inputs'",
                  [this](const std::string& day) {
                      night.settings.time = parse_rfc3339(parse_day(day) + "T00:00:00Z");
                  });
        line.flag("-o,--output FILE", "Also write it as FILE.md or FILE.html (repeatable)",
                  outputs);
        line.flag("--regressions FILE", "Also write ATOM's regression_report.json", regressions);
        line.negation("--no-diff", "Do not compare a regressed image with the last good one",
                      compares_images);
        line.parse();
        line.exclude("--baseline", {"--history"});
        line.require("--record", "--history");
        line.require("--older-than", "--history");
    }

    NightFlags night;
    Strings files;
    bool record = false;
    Strings accepted;
    std::chrono::seconds older_than = std::chrono::days(180);
    Strings outputs;
    std::string regressions;
    bool compares_images = true;
};

std::string as_terminal_text(const Report& report) {
    Rows facts;
    for (const auto& [name, value] : facts_of(report)) {
        facts.push_back({name, value});
    }
    std::string text = fmt::format("{}\n{}", headline_of(report), format_table(facts));
    for (const Section& section : sections_of(report)) {
        text += section.is_folded ? "" : as_terminal_text(section, false);
    }
    return text;
}

bool is_html(const fs::path& file) {
    return to_lower(file.extension().native()) == ".html";
}

void require_sound_outputs(const ReportArguments& arguments) {
    for (const fs::path file : arguments.outputs) {
        if (!is_html(file) && to_lower(file.extension().native()) != ".md") {
            throw Error::bad_input("-o: '{}' ends in neither .md nor .html", file.native())
                .with_hint("for JSON, use --json");
        }
    }
    Strings inputs = arguments.files;
    inputs.push_back(arguments.night.history);
    for (const std::string& input : inputs) {
        if (!input.empty() && !arguments.regressions.empty() &&
            fs::weakly_canonical(fs::absolute(input)) ==
                fs::weakly_canonical(fs::absolute(arguments.regressions))) {
            throw Error::bad_input("--regressions would overwrite {}", input)
                .with_hint("name a new file");
        }
    }
}

void write_output(const std::string& name, std::string_view text) {
    const fs::path file = fs::absolute(name);
    make_directories(file.parent_path());
    replace_file(file, text, Durability::Cache);
}

/// Images are compared only by their digests, since a tag may have moved. No layer is read.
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
    try {
        Workspace workspace(Store::default_home(), console);
        const auto find = [&](const std::string& name) {
            return NamedImage{.name = name, .image = workspace.find(Location::parse(name))};
        };
        report.diff = diff_images(find(good), find(worst->measurement.origin.image),
                                  MissingIndexes::LeaveFilesOut, workspace);
    } catch (const Error& error) {
        console.warn("cannot compare the image with the last good one: {}", error.what());
    }
}

}  // namespace

ExitStatus report_command(CommandLine& line, Console& console) {
    const ReportArguments arguments(line);
    require_sound_outputs(arguments);
    std::optional<HistoryUpdate> update;
    if (arguments.record || (!arguments.accepted.empty() && !arguments.night.history.empty())) {
        update.emplace(arguments.night.history);
    }
    const History history = update ? update->history() : arguments.night.earlier_nights(console);
    Report report =
        arguments.night.report_on(arguments.files, history, arguments.accepted, console);
    if (update) {
        report.record_in(update->history());
        update->history().prune(arguments.older_than);
        update->commit(console);
        update.reset();
    }
    if (arguments.compares_images) {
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
    console.result(console.wants_json() ? report_as_json(report) : as_terminal_text(report));
    return report.passed() ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

}  // namespace graft
