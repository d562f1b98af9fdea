// The commands that run checks, share them out among runners, and act on their results.

#include <fmt/core.h>

#include "checks/job_matrix.hpp"
#include "checks/runner/guardian.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "publish/promote.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

constexpr std::string_view kSmokeRecipe =
    "{graft: 1, base: scratch, checks: [{name: smoke, smoke: {}}]}";

std::optional<Sandbox> sandbox_for(const Suite& suite, const Arguments& arguments) {
    return arguments.here ? std::nullopt : std::optional(Sandbox::enter(mapping_for_checks(suite)));
}

ExitStatus run_and_report(const Suite& suite, Results results,
                          const std::function<RunnerMaker()>& sites, const Arguments& arguments,
                          Workspace& workspace, Console& console) {
    const CheckOptions options = check_options_from(arguments);
    options.selection.require_matches(suite.checks);
    const ResultsDirectory directory(arguments.results);
    results.digest_unverified = arguments.here;
    run_checks(suite, options, sites(), directory, results, workspace);
    directory.write(results);

    Rows rows;
    std::vector<std::string> problems;
    for (const CheckResult& check : results.checks) {
        if (check.status != CheckStatus::Skipped) {
            rows.push_back({std::string(to_string(check.status)), check.label()});
        }
    }
    for (const CheckResult& check : results.blockers()) {
        problems.push_back(
            fmt::format("the check '{}' did not pass: {}", check.label(), check.reason));
    }
    report_to_step({.title = "Checked",
                    .name = results.image_name,
                    .digest = results.digest,
                    .checks = results.checks,
                    .problems = problems},
                   console);
    console.result(arguments.json ? pretty_json(results) : format_table(rows));
    return problems.empty()
               ? ExitStatus::Done
               : report_failed_checks(problems, "", logs_hint(results, arguments), console);
}

ExitStatus check_stage(const Arguments& arguments, Console& console) {
    const Candidate stage = stage_from(arguments.image, arguments);
    require_checks(stage.suite, arguments.image);
    const std::optional<Sandbox> sandbox = sandbox_for(stage.suite, arguments);
    Workspace workspace(Store::default_home(), console);
    std::optional<Image> image;
    const auto sites = [&] {
        if (!sandbox) {
            return in_this_process_tree(stage.workdir);
        }
        image = workspace.load(stage.location(), std::nullopt);
        RunnerMaker containers = in_containers(*image, *sandbox, workspace);
        stage.require_true_indexes(*image, workspace);
        return containers;
    };
    return run_and_report(stage.suite,
                          {.image_name = display_name(stage.destination),
                           .digest = stage.digest,
                           .record = stage.record},
                          sites, arguments, workspace, console);
}

ExitStatus check_image(const Arguments& arguments, Console& console) {
    const RecipeRequest request = recipe_from(arguments, kSmokeRecipe);
    require_checks(request.outline.suite, arguments.recipe);
    const std::optional<Sandbox> sandbox = sandbox_for(request.outline.suite, arguments);
    Workspace workspace(Store::default_home(), console);
    const Location location = image_from(arguments, workspace);
    Results results{.image_name = display_name(location.place),
                    .digest = location.selector.digest.value_or(Digest())};
    std::optional<Image> image;
    best_effort(
        [&] {
            results =
                Results::about(results.image_name,
                               image.emplace(workspace.load(location, platform_from(arguments))));
        },
        [&](const Error& error) {
            if (!arguments.here || !location.selector.digest) {
                throw error;
            }
            console.warn(fmt::format("going on without the image's lock and working directory: {}",
                                     error.what()));
        });
    const auto sites = [&] {
        return sandbox && image
                   ? in_containers(*image, *sandbox, workspace)
                   : in_this_process_tree(image ? image->config.settings().workdir : "");
    };
    return run_and_report(suite_for(request, results.record, workspace), results, sites, arguments,
                          workspace, console);
}

std::vector<Results> load_results(const std::vector<std::string>& names) {
    std::vector<Results> results;
    for (const std::string& name : names) {
        const std::string anywhere = fmt::format("**/{}", ResultsDirectory::kResultFile);
        for (const fs::path& file : fs::is_directory(name) ? match_host_paths(name, anywhere)
                                                           : std::vector<fs::path>{name}) {
            results.push_back(Results::load(file));
        }
    }
    return results;
}

}  // namespace

ExitStatus check_command(const Arguments& arguments, Console& console) {
    if (arguments.here) {
        continue_under_guardian();
    }
    if (std::error_code absent; !fs::equivalent(
            arguments.image, fs::path(arguments.results) / ResultsDirectory::kResultFile, absent)) {
        ResultsDirectory::discard_verdict(arguments.results);
    }
    return names_a_json_file(arguments.image) ? check_stage(arguments, console)
                                              : check_image(arguments, console);
}

ExitStatus matrix_command(const Arguments& arguments, Console& console) {
    const Selection selection = check_options_from(arguments).selection;
    const Suite suite = [&] {
        if (names_a_json_file(arguments.recipe)) {
            return stage_from(arguments.recipe, arguments).suite;
        }
        const RecipeRequest request = recipe_from(arguments);
        Workspace workspace(Store::default_home(), console);
        return resolve_suite(request.file, request.options, workspace);
    }();
    require_checks(suite, arguments.recipe);
    selection.require_matches(suite.checks);
    // On one line, as $GITHUB_OUTPUT needs it.
    console.result(compact_json(job_matrix(suite, selection, arguments.group_by)) + "\n");
    return ExitStatus::Done;
}

ExitStatus promote_command(const Arguments& arguments, Console& console) {
    const Candidate stage = Candidate::load(arguments.image);
    const std::vector<Results> results = load_results(arguments.files);
    Workspace workspace(Store::default_home(), console);
    const auto [verdict, tags] = promote(stage, results, arguments.force, workspace);
    std::vector<std::string> problems = verdict.failures;
    std::ranges::copy(verdict.unproven, std::back_inserter(problems));
    for (const CheckResult& check : verdict.checks) {
        if (check.status == CheckStatus::KnownBad) {
            console.note(fmt::format("check {}: known-bad: {}", check.label(), check.reason));
        }
    }
    report_to_step({.title = "Promoted",
                    .name = display_name(stage.destination),
                    .digest = stage.digest,
                    .tags = tags,
                    .checks = verdict.checks,
                    .problems = problems},
                   console);
    if (verdict.passed() || arguments.json) {
        print_image(display_name(stage.destination), stage.digest,
                    {{"passed", verdict.passed()}, {"problems", problems}, {"tags", tags}},
                    arguments, console);
    }
    return verdict.passed()
               ? ExitStatus::Done
               : report_failed_checks(
                     problems, "; no tag was moved",
                     "run each with 'graft check STAGE --cell ID', then promote again with the new results in place of the failed ones",
                     console);
}

}  // namespace graft
