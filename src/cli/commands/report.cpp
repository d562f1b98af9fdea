#include <fmt/core.h>

#include <functional>

#include "checks/results_directory.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "cli/flags/night_flags.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "report/formats/formats.hpp"
#include "report/history/history_file.hpp"
#include "report/output/output.hpp"
#include "support/json.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct ReportArguments {
    explicit ReportArguments(CommandLine& line) : night(line) {
        line.operands("RESULT",
                      "graft's results, JUnit XML or ATOM's benchmark JSON, or a directory of them",
                      files, CommandLine::Presence::Optional);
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
        line.negation(
            "--no-diff",
            "Look up neither the commits nor the files that changed since the last good night",
            compares_images);
        line.parse();
        line.exclude("--baseline", {"--history"});
        line.require("--record", "--history");
        line.require("--older-than", "--history");
        if (files.empty() && (night.history.empty() || record || !accepted.empty())) {
            throw Error::bad_input("an argument is missing: RESULT")
                .with_hint("name a night's results, or just --history FILE to show a history");
        }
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
    const Page page = page_of(report);
    std::string text = fmt::format("{}\n{}", page.title, as_terminal_text(page.facts));
    for (const Section& section : page.sections) {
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
        // A checkout's own records change with every commit, and would head the list.
        const auto is_gits = [](const FileChange& file) { return contains(file.path, "/.git/"); };
        std::vector<FileChange>& files = report.diff->files;
        files = concatenated(filtered(files, std::not_fn(is_gits)), filtered(files, is_gits));
    } catch (const Error& error) {
        console.warn("cannot compare the image with the last good one: {}", error.what());
    }
}

}  // namespace

void add_commits(Report& report, Console& console) {
    const std::string good = report.last_good().value_or(Origin()).commit;
    // No result says where a local checkout was, so this directory is the only one to try.
    const bool is_remote = Url::is_http(report.repository);
    if (!is_commit_id(good) || !is_commit_id(report.origin.commit) ||
        good == report.origin.commit || (!is_remote && !path_exists(".git"))) {
        return;
    }
    try {
        Workspace workspace(Store::default_home(), console);
        report.commits =
            list_commits(GitUrl(is_remote ? report.repository : ".", fs::current_path()), good,
                         report.origin.commit, workspace);
        report.commits.erase(report.commits.begin());
        std::ranges::reverse(report.commits);
    } catch (const Error& error) {
        if (is_remote) {
            console.warn("cannot list the commits since the last good night: {}", error.what());
        }
    }
}

/// Only graft's own cells can be run again.
std::string triage_line(const Report& report, const ReportArguments& arguments) {
    if (arguments.files.empty() || !report.scope.formats.contains(InputFormat::Graft) ||
        report.failures() + report.count(Trend::Regressed) == 0) {
        return "";
    }
    Strings words{"graft", "triage"};
    append(words, filtered(arguments.files, [](const std::string& path) {
               return fs::is_directory(path) ||
                      fs::path(path).filename() == ResultsDirectory::kResultFile;
           }));
    return words.size() == 2 ? ""
                             : join_shell_words(concatenated(words, arguments.night.as_words()));
}

Report report_of_history(const History& history, const std::string& file) {
    Report report = Report::compare(latest_night_of(history), history, {});
    report.vanished.clear();
    report.nights = history.summaries();
    if (report.nights.empty()) {
        throw Error::bad_input("the history {} has no nights", file)
            .with_hint("'graft report --record' adds one");
    }
    return report;
}

ExitStatus report_command(CommandLine& line, Console& console) {
    const ReportArguments arguments(line);
    require_sound_outputs(arguments);
    std::optional<HistoryUpdate> update;
    if (arguments.record || (!arguments.accepted.empty() && !arguments.night.history.empty())) {
        update.emplace(arguments.night.history);
    }
    const History history = update ? update->history() : arguments.night.earlier_nights(console);
    Report report =
        arguments.files.empty()
            ? report_of_history(history, arguments.night.history)
            : arguments.night.report_on(arguments.files, history, arguments.accepted, console);
    report.next_command = triage_line(report, arguments);
    report.run_page = page_of_this_run();
    if (update) {
        report.record_in(update->history());
        update->history().prune(arguments.older_than);
        update->commit(console);
        update.reset();
    }
    if (arguments.compares_images) {
        add_diff(report, console);
        add_commits(report, console);
    }
    for (const std::string& file : arguments.outputs) {
        const fs::path directory = fs::absolute(file).lexically_normal().parent_path();
        write_page(file, is_html(file) ? report_as_html(report, history, directory)
                                       : report_as_markdown(report, directory));
    }
    if (!arguments.regressions.empty()) {
        write_page(arguments.regressions, regressions_as_json(report));
    }
    add_to_summary(report_as_markdown(report), console);
    console.result(console.wants_json() ? report_as_json(report) : as_terminal_text(report));
    return report.passed() ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

}  // namespace graft
