#include "triage/bisect.hpp"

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
        throw Error::bad_input("the recipe has no parameter '{}' for bisect to set", parameter)
            .with_hint(
                "name the one that takes a commit with --param, or use 'graft triage', which needs none");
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
    flags.declare_operand(line);
    line.flag("--param NAME", "The recipe's parameter that takes a commit (default: commit)",
              request.range.parameter);
    line.flag("--good END", "A commit, tag, image or result without the fault (required)",
              request.range.good);
    line.flag("--bad END", "A later one with it (required)", request.range.bad);
    line.flag("--repo URL", "Their git repository, if the recipe does not tell",
              request.range.repository);
    declare_selection(line, request.selection);
    declare_tolerances(line, request.tolerances);
    line.flag("--repeat N", "How often to check each commit (default: 1)",
              count_into(request.repeats, 1, 1000));
    declare_results(line, results);
    declare_build_options(line, request.trials.build);
    declare_laziness(line);
    line.parse();
    if (!line.has("--good") || !line.has("--bad")) {
        throw Error::bad_input("--good and --bad are required")
            .with_hint("to start from a night's results, run 'graft triage RESULT --history FILE'");
    }
    if (!flags.lock.empty()) {
        throw Error::bad_input("a lock pins one commit, so bisect cannot take one")
            .with_hint("pin the other inputs with --set");
    }
    console.hide_commands_output();
    const RecipeRequest recipe = flags.load(results);
    require_free_parameter(recipe, request.range.parameter);
    require_checks(recipe.outline.suite, flags.name);
    request.resolve = recipe.options;
    request.directory = fs::path(results) / "bisect";
    request.trials.resumes = true;
    request.trials.own_paths = {results};
    request.trials.build.created = source_date_epoch();
    const Sandbox sandbox = Sandbox::enter(mapping_for_checks(recipe.outline.suite));
    request.trials.build.commands.sandbox = sandbox;
    request.trials.build.unpack = sandbox.tree_format();
    Workspace workspace(Store::default_home(), console);

    const auto [last_good, commits, steps, repository] = bisect(recipe.file, request, workspace);
    const Strings suspects = transformed(commits, &LoggedCommit::id);
    const bool is_exact = suspects.size() == 1;
    Json json = {{"first_bad", is_exact ? Json(suspects.front()) : Json()},
                 {"last_good", last_good},
                 {"suspects", suspects}};
    for (const auto& [commit, judgement] : steps) {
        json["steps"].push_back({{"commit", commit},
                                 {"verdict", to_string(judgement.verdict)},
                                 {"reason", judgement.reason}});
    }
    if (is_exact) {
        const LoggedCommit& first = commits.front();
        const std::string link = web_page_of(repository, "commit/" + first.id);
        json.update({{"subject", first.subject}, {"author", first.author}, {"link", link}});
        console.note("the first bad commit is {}, by {}: {}{}", short_commit(first.id),
                     first.author, first.subject, link.empty() ? "" : " (" + link + ")");
    } else {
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
