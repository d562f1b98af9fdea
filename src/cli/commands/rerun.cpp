#include "report/rerun/rerun.hpp"

#include "checks/masked_settings.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "cli/flags/night_flags.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "report/output/output.hpp"
#include "report/rerun/atom_matrix.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

struct RerunArguments {
    explicit RerunArguments(CommandLine& line) : recipe(line), night(line), pull(line) {
        line.operand("RESULT", "A result.json, or with --catalog a regression report", result);
        line.flag("--recipe RECIPE", RecipeFlags::kHelp, recipe.name);
        line.flag("--against IMAGE", "The good image, in place of the history's last", against);
        line.flag("--repeat N", "How often to run each cell in each image (default: 3)",
                  count_into(repeats, 1, 1000));
        line.flag("--profile", "Also run each cell once with its 'profile'", profile);
        declare_results(line, results);
        line.flag("--catalog FILE",
                  "Only print the jobs of ATOM's rerun stage, from this models.json", catalog);
        line.flag("--top N", "For how many regressions (default: 3)", count_into(top, 1, 100'000));
        declare_laziness(line);
        line.parse();
        line.exclude("--baseline", {"--history"});
        line.exclude("--catalog", {"--recipe", "--history", "--baseline", "--against", "--repeat",
                                   "--profile", "--only", "--cell", "--where", "--tolerance"});
        line.require("--top", "--catalog");
    }

    RecipeFlags recipe;
    NightFlags night;
    PullFlag pull;
    std::string result;
    std::string against;
    std::size_t repeats = 3;
    bool profile = false;
    std::string results;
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

void require_secrets_known(const RerunRequest& request) {
    for (const Check& check : request.suite.checks) {
        if (request.selection.selects(check) && lacks_a_secret(check, request.suite.container)) {
            throw Error::bad_input(
                "the check '{}' was given a secret, which its result does not keep", check.label())
                .with_hint("name the recipe with --recipe, or pass the value through 'secrets'");
        }
    }
}

}  // namespace

ExitStatus rerun_command(CommandLine& line, Console& console) {
    const RerunArguments arguments(line);
    if (!arguments.catalog.empty()) {
        return print_atom_matrix(arguments, console);
    }
    arguments.recipe.refuse_strays();
    const fs::path file = fs::is_directory(arguments.result)
                              ? fs::path(arguments.result) / ResultsDirectory::kResultFile
                              : fs::path(arguments.result);
    RerunRequest request{.results = Results::load(file),
                         .history = arguments.night.earlier_nights(console),
                         .selection = arguments.night.settings.expected,
                         .repeats = arguments.repeats,
                         .profile = arguments.profile,
                         .directory = fs::path(arguments.results) / "rerun"};
    request.report = arguments.night.report_on({file}, request.history, {}, console);
    const auto recipe = arguments.recipe.name.empty()
                            ? std::nullopt
                            : std::optional(arguments.recipe.load(arguments.results));
    request.suite = recipe ? recipe->outline.suite
                           : Suite{.container = request.results.container,
                                   .checks = request.results.definitions()};
    const Sandbox sandbox = Sandbox::enter(mapping_for_checks(request.suite));
    Workspace workspace(Store::default_home(), console);
    if (recipe) {
        request.suite = recipe->suite_for(request.results.record, workspace);
    }
    request.selection.require_matches(request.suite.checks);
    if (!recipe) {
        require_secrets_known(request);
    }
    if (!arguments.against.empty()) {
        request.against = arguments.pull.locate(arguments.against, workspace);
    }

    const std::vector<RerunCell> cells = rerun(request, sandbox, workspace);
    const bool passed = std::ranges::all_of(
        cells, [](const RerunCell& cell) { return cell.finding <= Finding::Flaky; });
    const Json document = {
        {"image", request.results.image()}, {"passed", passed}, {"cells", cells}};
    Rows rows;
    for (const RerunCell& cell : cells) {
        rows.push_back({std::string(to_string(cell.finding)), cell.label, cell.reason});
    }
    if (cells.empty()) {
        console.note(
            arguments.night.history.empty() && arguments.night.baseline.empty() &&
                    arguments.against.empty()
                ? "no cell failed; with --history or --against, regressions are run again too"
                : "no cell failed or regressed");
    }
    add_to_summary(
        markdown_page(passed ? "Rerun: nothing is confirmed" : "Rerun: failed",
                      {{"Image", request.results.image()}},
                      {{.title = "Cells", .header = {"Verdict", "Cell", "Reason"}, .rows = rows}}),
        console);
    console.result(document, format_table(rows));
    return passed ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

}  // namespace graft
