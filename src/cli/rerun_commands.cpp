// The commands that look into a failure or a regression.

#include <fmt/core.h>

#include <algorithm>

#include "checks/masked_settings.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/build_inputs.hpp"
#include "cli/report_inputs.hpp"
#include "report/output/output.hpp"
#include "report/rerun/atom_matrix.hpp"
#include "report/rerun/bisect.hpp"
#include "report/rerun/rerun.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

ExitStatus print_atom_matrix(const Arguments& arguments, Console& console) {
    const Catalogue catalogue =
        Catalogue::parse(read_text_file(arguments.catalog), arguments.catalog, {});
    console.result(
        compact_json(atom_rerun_matrix(arguments.image, catalogue, arguments.top, console)) + "\n");
    return ExitStatus::Done;
}

}  // namespace

ExitStatus rerun_command(const Arguments& arguments, Console& console) {
    if (!arguments.catalog.empty()) {
        return print_atom_matrix(arguments, console);
    }
    refuse_stray_recipe_flags(arguments);
    const fs::path file = fs::is_directory(arguments.image)
                              ? fs::path(arguments.image) / ResultsDirectory::kResultFile
                              : fs::path(arguments.image);
    RerunRequest request{.results = Results::load(file),
                         .history = earlier_nights_from(arguments, console),
                         .selection = check_options_from(arguments).selection,
                         .profile = arguments.profile,
                         .directory = fs::path(arguments.results) / "rerun"};
    request.report = report_on({file}, request.history, arguments, console);
    request.repeats = arguments.repeats > 0 ? arguments.repeats : request.repeats;
    const auto recipe =
        arguments.recipe.empty() ? std::nullopt : std::optional(recipe_from(arguments));
    request.suite = recipe ? recipe->outline.suite
                           : Suite{.container = request.results.container,
                                   .checks = request.results.definitions()};
    const Sandbox sandbox = Sandbox::enter(mapping_for_checks(request.suite));
    Workspace workspace(Store::default_home(), console);
    if (recipe) {
        request.suite = suite_for(*recipe, request.results.record, workspace);
    }
    request.selection.require_matches(request.suite.checks);
    for (const Check& check : recipe ? std::vector<Check>() : request.suite.checks) {
        if (request.selection.selects(check) && lacks_a_secret(check, request.suite.container)) {
            throw Error(
                ErrorKind::BadInput,
                fmt::format("the check '{}' was given a secret, which its result does not keep",
                            check.label()),
                "name the recipe with --recipe, or pass the value through 'secrets'");
        }
    }
    if (!arguments.against.empty()) {
        const Location against = Location::parse(arguments.against);
        request.against = arguments.pull ? against : workspace.prefer_local(against);
    }

    const std::vector<RerunCell> cells = rerun(request, sandbox, workspace);
    const bool passed = std::ranges::all_of(
        cells, [](const RerunCell& cell) { return cell.finding <= Finding::Flaky; });
    const std::string document =
        pretty_json({{"image", request.results.image()}, {"passed", passed}, {"cells", cells}});
    Rows rows;
    for (const RerunCell& cell : cells) {
        rows.push_back({std::string(to_string(cell.finding)), cell.label, cell.reason});
    }
    if (cells.empty()) {
        console.note(
            arguments.history.empty() && arguments.baseline.empty() && arguments.against.empty()
                ? "no cell failed; with --history or --against, regressions are run again too"
                : "no cell failed or regressed");
    }
    add_to_summary(
        markdown_page(passed ? "Rerun: nothing is confirmed" : "Rerun: failed",
                      {{"Image", request.results.image()}},
                      {{.title = "Cells", .header = {"Verdict", "Cell", "Reason"}, .rows = rows}}),
        console);
    console.result(arguments.json ? document : format_table(rows));
    return passed ? ExitStatus::Done : ExitStatus::ChecksFailed;
}

ExitStatus bisect_command(const Arguments& arguments, Console& console) {
    if (!arguments.lock.empty()) {
        throw Error(ErrorKind::BadInput, "a lock pins one commit, so bisect cannot take one",
                    "pin the other inputs with --set");
    }
    const RecipeRequest recipe = recipe_from(arguments);
    if (!recipe.outline.parameters.contains(arguments.parameter)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("--param: the recipe has no parameter '{}'", arguments.parameter),
                    "name the one that takes a commit");
    }
    if (recipe.options.parameters.contains(arguments.parameter)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("--set {}: bisect chooses that value", arguments.parameter),
                    "leave it out");
    }
    require_checks(recipe.outline.suite, arguments.recipe);
    BuildOptions build{.created = job_options_from(arguments).created,
                       .commands = command_options_from(arguments)};
    build.unpack =
        build.commands.sandbox.emplace(Sandbox::enter(mapping_for_checks(recipe.outline.suite)))
            .tree_format();
    const BisectRequest request{.range = {.parameter = arguments.parameter,
                                          .good = arguments.good,
                                          .bad = arguments.bad,
                                          .repository = arguments.repository},
                                .resolve = recipe.options,
                                .build = build,
                                .selection = check_options_from(arguments).selection,
                                .tolerances = tolerances_from(arguments),
                                .repeats = std::max<std::size_t>(arguments.repeats, 1),
                                .directory = fs::path(arguments.results) / "bisect"};
    Workspace workspace(Store::default_home(), console);

    const auto [last_good, suspects, steps] = bisect(recipe.file, request, workspace);
    const bool is_exact = suspects.size() == 1;
    Json json = {{"first_bad", is_exact ? Json(suspects.front()) : Json()},
                 {"last_good", last_good},
                 {"suspects", suspects}};
    for (const auto& [commit, verdict, reason] : steps) {
        json["steps"].push_back(
            {{"commit", commit}, {"verdict", to_string(verdict)}, {"reason", reason}});
    }
    if (!is_exact) {
        console.warn(fmt::format(
            "the first bad commit is one of {}, since all but the last of them could not be tried",
            suspects.size()));
    }
    const std::string line =
        is_exact ? suspects.front() : fmt::format("{}..{}", last_good, suspects.back());
    console.result(arguments.json ? pretty_json(json) : line + "\n");
    return ExitStatus::Done;
}

}  // namespace graft
