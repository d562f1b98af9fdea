#include "triage/triage.hpp"

#include <algorithm>

#include "checks/results_directory.hpp"
#include "checks/runner/check_runner.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "cli/flags/rerun_flags.hpp"
#include "cli/output.hpp"
#include "report/output/output.hpp"
#include "support/json.hpp"
#include "triage/triage_output.hpp"

namespace graft {
namespace {

/// What keeps the night red, and is no cell that could be run again.
Strings loose_ends(const Report& report) {
    Strings ends;
    for (const NightTest& test : report.tests) {
        if (is_failure(test.status) && !test.cell && test.suite.empty()) {
            ends.push_back(
                fmt::format("{}: {}", test.name.empty() ? test.group : test.label(), test.message));
        }
    }
    for (const MeasurementId& id : report.vanished) {
        ends.push_back(id.name() + " was not measured");
    }
    return ends;
}

std::string triage_as_text(const Page& page) {
    std::string text = fmt::format("{}\n{}", page.title, as_terminal_text(page.facts));
    for (const auto& [title, facts, excerpt] : page.details) {
        text += fmt::format("\n{}\n", title);
        const std::string table = as_terminal_text(facts);
        for (const std::string_view line : split_lines(trim(table))) {
            text += fmt::format("  {}\n", line);
        }
        for (const std::string_view line : split_lines(excerpt)) {
            text += excerpt.empty() ? "" : fmt::format("  | {}\n", line);
        }
    }
    return text;
}

}  // namespace

ExitStatus triage_command(CommandLine& line, Console& console) {
    RerunFlags flags(line);
    Strings paths;
    std::string output;
    line.operands("RESULT", "A result.json, or a directory to search for them", paths);
    line.flag("-o,--output FILE", "Also write the findings as Markdown, for a GitHub issue",
              output);
    line.parse();
    line.exclude("--baseline", {"--history"});
    if (!output.empty() && to_lower(fs::path(output).extension().native()) != ".md") {
        throw Error::bad_input("-o: '{}' does not end in .md", output)
            .with_hint("for JSON, use --json");
    }
    flags.begin();
    console.hide_commands_output();
    std::vector<Results> runners = load_results(paths);
    TriageRequest request{
        .history = flags.earlier_nights(console),
        .settings = flags.comparison.settings,
        .recipe = recipe_of_night(runners.front(), flags.recipe, flags.results, console),
        .repeats = flags.repeats,
        .directory = fs::path(flags.results) / "triage"};
    const Report night = flags.comparison.report_on(
        transformed<std::string>(runners, &Results::file), request.history, {}, console);
    Suite outline = flags.outline_for(runners.front());
    for (const Results& results : runners) {
        append(outline.checks, results.definitions());
    }

    const Sandbox sandbox = Sandbox::enter(mapping_for_checks(outline));
    Workspace workspace(Store::default_home(), console);
    for (Results& results : runners) {
        Suite suite = flags.suite_for(results, workspace);
        request.runners.push_back({.results = std::move(results), .suite = std::move(suite)});
    }
    request.against = flags.good_image(workspace);
    request.trials = flags.trials_in(sandbox);
    request.trials.resumes = true;
    const std::vector<TriageFinding> findings = triage(request, workspace);

    const Strings untold = loose_ends(night);
    const bool has_no_past =
        request.history.series.empty() && request.history.cells.empty() && !request.against;
    const std::string run = page_of_this_run();
    const Page page = page_of(
        findings,
        {{"Image", linked_image(night.origin.image)},
         {"Commit", linked_commit(night.origin.commit, night.origin.commit, night.repository)},
         {"Run", {run, run}},
         {"Not explained", list_briefly(untold)},
         {"Warning",
          has_no_past
              ? "with no earlier night, no regression can be seen and no cause found; give --history"
              : ""}});
    const std::string markdown = as_markdown(page);
    if (!output.empty()) {
        write_page(output, markdown);
    }
    add_to_summary(markdown, console);
    const bool passed =
        untold.empty() && std::ranges::all_of(findings, is_harmless, &TriageFinding::verdict);
    console.result({{"image", night.origin.image},
                    {"passed", passed},
                    {"findings", findings},
                    {"unexplained", untold}},
                   triage_as_text(page));
    return passed ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

}  // namespace graft
