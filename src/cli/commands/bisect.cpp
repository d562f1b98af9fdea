#include "report/rerun/bisect.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/flags/build_flags.hpp"
#include "cli/flags/night_flags.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

void require_free_parameter(const RecipeRequest& recipe, const std::string& parameter) {
    if (!recipe.outline.parameters.contains(parameter)) {
        throw Error::bad_input("--param: the recipe has no parameter '{}'", parameter)
            .with_hint("name the one that takes a commit");
    }
    if (recipe.options.parameters.contains(parameter)) {
        throw Error::bad_input("--set {}: bisect chooses that value", parameter)
            .with_hint("leave it out");
    }
}

}  // namespace

ExitStatus bisect_command(CommandLine& line, Console& console) {
    RecipeFlags flags(line);
    BisectRequest request{.range = {.parameter = "commit"}};
    std::string results;
    line.operand("RECIPE", RecipeFlags::kHelp, flags.name);
    line.flag("--param NAME", "The recipe's parameter that takes a commit (default: commit)",
              request.range.parameter);
    line.flag("--good COMMIT", "A commit without the fault (required)", request.range.good);
    line.flag("--bad COMMIT", "A later commit with it (required)", request.range.bad);
    line.flag("--repo URL", "Their git repository, if the recipe does not tell",
              request.range.repository);
    declare_selection(line, request.selection);
    declare_tolerances(line, request.tolerances);
    line.flag("--repeat N", "How often to check each commit (default: 1)",
              count_into(request.repeats, 1, 1000));
    declare_results(line, results);
    declare_build_options(line, request.build);
    declare_laziness(line);
    line.parse();
    if (!line.has("--good") || !line.has("--bad")) {
        throw line.usage_error("--good and --bad are required");
    }
    if (!flags.lock.empty()) {
        throw Error::bad_input("a lock pins one commit, so bisect cannot take one")
            .with_hint("pin the other inputs with --set");
    }
    const RecipeRequest recipe = flags.load(results);
    require_free_parameter(recipe, request.range.parameter);
    require_checks(recipe.outline.suite, flags.name);
    request.resolve = recipe.options;
    request.directory = fs::path(results) / "bisect";
    request.build.created = source_date_epoch();
    const Sandbox sandbox = Sandbox::enter(mapping_for_checks(recipe.outline.suite));
    request.build.commands.sandbox = sandbox;
    request.build.unpack = sandbox.tree_format();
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
        console.warn(
            "the first bad commit is one of {}, since all but the last of them could not be tried",
            suspects.size());
    }
    const std::string answer =
        is_exact ? suspects.front() : fmt::format("{}..{}", last_good, suspects.back());
    console.result(json, answer + "\n");
    return ExitStatus::Done;
}

}  // namespace graft
