#include "triage/rerun.hpp"

#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "cli/flags/rerun_flags.hpp"
#include "cli/flags/values.hpp"
#include "report/output/output.hpp"
#include "support/json.hpp"
#include "triage/atom_matrix.hpp"

namespace graft {
namespace {

struct RerunArguments {
    explicit RerunArguments(CommandLine& line) : flags(line) {
        line.operand("RESULT", "A result.json, or with --catalog a regression report", result);
        line.flag("--profile", "Also run each cell once with its 'profile'", profile);

        line.flag("--catalog FILE",
                  "Only print the jobs of ATOM's rerun stage, from this models.json", catalog);
        line.flag("--top N", "For how many regressions (default: 3)", count_into(top, 1, 100'000));

        line.parse();
        line.exclude("--baseline", {"--history"});
        line.exclude("--catalog",
                     {"--recipe", "--history", "--baseline", "--against", "--repeat", "--profile",
                      "--only", "--cell", "--where", "--tolerance", "--jobs"});
        line.require("--top", "--catalog");
    }

    RerunFlags flags;
    std::string result;
    bool profile = false;
    std::string catalog;
    std::size_t top = 3;
};

ExitStatus print_atom_matrix(const RerunArguments& arguments, Console& console) {
    const Catalogue catalogue =
        Catalogue::parse(read_text_file(arguments.catalog), arguments.catalog, {});
    console.result(
        compact_json(atom_rerun_matrix(arguments.result, catalogue, arguments.top, console)) +
        "\n");
    return ExitStatus::Done;
}

}  // namespace

ExitStatus rerun_command(CommandLine& line, Console& console) {
    RerunArguments arguments(line);
    if (!arguments.catalog.empty()) {
        return print_atom_matrix(arguments, console);
    }
    RerunFlags& flags = arguments.flags;
    flags.begin();
    const fs::path file = fs::is_directory(arguments.result)
                              ? fs::path(arguments.result) / ResultsDirectory::kResultFile
                              : fs::path(arguments.result);
    const Results results = Results::load(file);
    const History history = flags.earlier_nights(console);
    const Report report = flags.comparison.report_on({file}, history, {}, console);
    const Sandbox sandbox = Sandbox::enter(mapping_for_checks(flags.outline_for(results)));
    Workspace workspace(Store::default_home(), console);
    const Suite suite = flags.suite_for(results, workspace);
    const Selection& selection = flags.comparison.settings.expected;
    selection.require_matches(suite.checks);
    const auto suspicions =
        filtered(find_suspicions(results, report, history, !flags.against.empty()),
                 [&](const Suspicion& each) { return each.is_among(selection); });
    const TrialSettings trials = flags.trials_in(sandbox);
    std::vector<RerunCell> cells;
    if (!suspicions.empty()) {
        const NamedImage suspect = image_of_results(
            results, recipe_of_night(results, flags.recipe, flags.results, console), trials.build,
            workspace);
        cells = rerun(suspicions,
                      {.suite = suite,
                       .suspect = suspect,
                       .is_stand_in = suspect.image.digest() != results.digest,
                       .against = flags.good_image(workspace),
                       .repeats = flags.repeats,
                       .profile = arguments.profile,
                       .directory = fs::path(flags.results) / "rerun",
                       .trials = trials},
                      workspace);
    }
    const bool passed =
        std::ranges::all_of(cells, [](const RerunCell& cell) { return is_harmless(cell.finding); });
    const Json document = {{"image", results.image()}, {"passed", passed}, {"cells", cells}};
    Rows rows;
    for (const RerunCell& cell : cells) {
        rows.push_back({std::string(to_string(cell.finding)), cell.label, cell.reason});
    }
    if (cells.empty()) {
        console.note(
            flags.comparison.history.empty() && flags.comparison.baseline.empty() &&
                    flags.against.empty()
                ? "no cell failed; with --history or --against, regressions are run again too"
                : "no cell failed or regressed");
    }
    add_to_summary(as_markdown({.title = passed ? "Rerun: nothing is confirmed" : "Rerun: failed",
                                .facts = {{"Image", results.image()}},
                                .sections = {{.title = "Cells",
                                              .header = {"Verdict", "Cell", "Reason"},
                                              .rows = transformed(rows,
                                                                  [](const Strings& row) {
                                                                      return TextRow(row.begin(),
                                                                                     row.end());
                                                                  })}}}),
                   console);
    console.result(document, format_table(rows));
    return passed ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

}  // namespace graft
