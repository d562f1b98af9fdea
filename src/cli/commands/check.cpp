#include <fmt/core.h>

#include "checks/runner/guardian.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "cli/flags/gate_flags.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "cli/help/failed_checks.hpp"
#include "cli/output.hpp"
#include "lazy/profile_book.hpp"
#include "runtime/sandboxed_workspace.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

constexpr std::string_view kSmokeRecipe =
    "{graft: 1, base: scratch, checks: [{name: smoke, smoke: {}}]}";

struct CheckArguments {
    CheckArguments(CommandLine& line, Console& console)
        : recipe(line), pull(line), gate_flags(line) {
        line.operand("IMAGE", "NAME, local:NAME, oci:DIR[:TAG], or a stage.json", image);
        line.flag("--recipe RECIPE", RecipeFlags::kHelp, recipe.name);
        declare_check_options(line, checks);
        line.flag("--here", "This job is already inside the image: start no container", here);
        declare_results(line, results);
        declare_sharing(line, shares_indexes);
        declare_laziness(line);
        line.parse([&] {  // so that no failure leaves an earlier result to pass for this one
            if (std::error_code absent;
                !fs::equivalent(image, fs::path(results) / ResultsDirectory::kResultFile, absent)) {
                ResultsDirectory::discard_verdict(results);
            }
        });
        // Here the cells would share their files and ports, and the last good image cannot run.
        line.exclude("--here", {"--jobs", "--history"});
        gate = gate_flags.load(line, console);
    }

    [[nodiscard]] std::optional<IdMapping> mapping_for(const Suite& suite) const {
        return here || !suite.runs_commands() ? std::nullopt
                                              : std::optional(mapping_for_checks(suite));
    }

    RecipeFlags recipe;
    PullFlag pull;
    GateFlags gate_flags;
    std::optional<RegressionGate> gate;
    std::string image;
    CheckOptions checks;
    bool here = false;
    bool shares_indexes = true;
    std::string results;
};

ExitStatus run_and_report(const Suite& suite, const RecipeOutline* recipe, Results results,
                          const std::optional<Image>& image,
                          const std::function<CheckSubject()>& subject,
                          const CheckArguments& arguments, SandboxedWorkspace& opened,
                          Console& console) {
    Workspace& workspace = opened.workspace();
    arguments.checks.selection.require_matches(suite.checks);
    const ResultsDirectory directory(arguments.results);
    results.digest_unverified = arguments.here;
    if (!arguments.shares_indexes) {
        workspace.lazy().refuse_shared_indexes();
    }
    CheckSubject prepared = subject();
    prepared.is_here = arguments.here;
    run_checks(suite, arguments.checks, prepared, directory, results, workspace);
    directory.write(results);
    Strings holds;
    if (arguments.gate && image) {
        confirm_regressions(*arguments.gate,
                            {.suite = suite,
                             .suspect = {.name = results.image_name, .image = *image},
                             .trials = {.build = {.commands = {.sandbox = opened.sandbox()}},
                                        .jobs = arguments.checks.jobs}},
                            directory, results, workspace);
        holds = judge_regressions(*arguments.gate, {results}).holds;
    }
    if (image && !arguments.here) {
        share_profiles(*image, workspace);
    }

    Rows rows;
    for (const CheckResult& check : results.checks) {
        if (check.status != CheckStatus::Skipped) {
            rows.push_back({std::string(to_string(check.status)), check.label()});
        }
    }
    const Strings problems = problems_in(results);
    report_to_step({.title = "Checked",
                    .name = results.image_name,
                    .digest = results.digest,
                    .checks = results.checks,
                    .problems = concatenated(problems, holds)},
                   console);
    console.result(results, format_table(rows));
    return problems.empty()
               ? report_holds(holds, {arguments.results}, arguments.gate_flags, console)
               : report_failed_checks({.problems = concatenated(problems, holds),
                                       .hint = logs_hint(results, arguments.results),
                                       .recipe = recipe},
                                      results, console);
}

ExitStatus check_stage(const CheckArguments& arguments, Console& console) {
    const Candidate stage = arguments.recipe.load_stage(arguments.image);
    require_checks(stage.suite, arguments.image);
    SandboxedWorkspace opened(arguments.mapping_for(stage.suite), Store::default_home(), console);
    const std::optional<Sandbox>& sandbox = opened.sandbox();
    Workspace& workspace = opened.workspace();
    std::optional<Image> image;
    const auto subject = [&] {
        if (sandbox || std::ranges::any_of(stage.suite.checks, [](const Check& each) {
                return each.audit.has_value();
            })) {
            image = workspace.load(stage.location(), std::nullopt);
        }
        if (!sandbox) {
            return CheckSubject{.make_runner = in_this_process_tree(stage.workdir), .image = image};
        }
        CheckSubject prepared = CheckSubject::in(*sandbox, *image, workspace);
        stage.require_true_indexes(*image, workspace);
        return prepared;
    };
    return run_and_report(stage.suite, nullptr,
                          {.image_name = display_name(stage.destination),
                           .digest = stage.digest,
                           .record = stage.record},
                          image, subject, arguments, opened, console);
}

ExitStatus check_image(const CheckArguments& arguments, Console& console) {
    const RecipeFlags& recipe = arguments.recipe;
    const RecipeRequest request =
        recipe.request_for(recipe.name.empty() ? RecipeFile(kSmokeRecipe, "the default recipe")
                                               : recipe_file_named(recipe.name),
                           arguments.results);
    require_checks(request.outline.suite, recipe.name);
    SandboxedWorkspace opened(arguments.mapping_for(request.outline.suite), Store::default_home(),
                              console);
    const std::optional<Sandbox>& sandbox = opened.sandbox();
    Workspace& workspace = opened.workspace();
    const Location location = arguments.pull.locate(arguments.image, workspace);
    Results results{.image_name = display_name(location.place),
                    .digest = location.selector.digest.value_or(Digest())};
    std::optional<Image> image;
    try {
        image = workspace.load(location, recipe.platform);
        results = Results::about(results.image_name, *image);
    } catch (const Error& error) {
        if (!arguments.here || !location.selector.digest) {
            throw;
        }
        console.warn("going on without the image's lock and working directory: {}", error.what());
    }
    const auto subject = [&] {
        return sandbox && image ? CheckSubject::in(*sandbox, *image, workspace)
                                : CheckSubject{.make_runner = in_this_process_tree(
                                                   image ? image->config.settings().workdir : ""),
                                               .image = image};
    };
    return run_and_report(request.suite_for(results.record, workspace),
                          recipe.name.empty() ? nullptr : &request.outline, results, image, subject,
                          arguments, opened, console);
}

}  // namespace

ExitStatus check_command(CommandLine& line, Console& console) {
    const CheckArguments arguments(line, console);
    if (arguments.here) {
        continue_under_guardian();
    }
    return names_a_json_file(arguments.image) ? check_stage(arguments, console)
                                              : check_image(arguments, console);
}

}  // namespace graft
