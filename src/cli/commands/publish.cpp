#include "publish/publish.hpp"

#include "cli/build_workspace.hpp"
#include "cli/commands.hpp"
#include "cli/flags/build_flags.hpp"
#include "cli/flags/gate_flags.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "cli/help/failed_checks.hpp"
#include "cli/output.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

ExitStatus report_staging(const Staging& staging, const fs::path& file, Console& console) {
    const auto& [candidate, unchanged] = staging;
    console.note("staged, with no tag moved: {}", file.native());
    return report_image({.title = "Staged",
                         .name = display_name(candidate.destination),
                         .digest = candidate.digest},
                        {{"stage", file.native()}, {"unchanged", unchanged}}, console);
}

ExitStatus report_publication(const Publication& publication, const fs::path& directory,
                              const GateFlags& gate, const RecipeOutline& recipe,
                              Console& console) {
    const auto& [results, problems, holds, unchanged] = publication;
    Json details = results;
    details.update({{"tags", results.tags}, {"held", holds}, {"unchanged", unchanged}});
    report_image({.title = unchanged ? "Nothing is new" : "Published",
                  .name = results.image_name,
                  .digest = results.digest,
                  .tags = results.tags,
                  .checks = results.checks,
                  .problems = concatenated(problems, holds)},
                 details, console);
    return !holds.empty() ? report_holds(holds, {directory}, gate, console)
                          : report_failed_checks({.problems = problems,
                                                  .consequence = "; no tag was moved",
                                                  .hint = logs_hint(results, directory),
                                                  .recipe = &recipe},
                                                 results, console);
}

}  // namespace

ExitStatus publish_command(CommandLine& line, Console& console) {
    RecipeFlags recipe(line);
    GateFlags gate(line);
    PublishOptions options;
    std::string results;
    bool only_stages = false;
    recipe.declare_operand(line);
    line.flag("-t,--tag TAG", "A fixed tag, in place of all the recipe's tags (repeatable)",
              options.tags);
    declare_force(line, options.force);
    line.flag("--rebuild", "Build and check even if nothing is new", options.rebuild);
    declare_check_options(line, options.checks);
    line.flag("--stage", "Push by digest and write stage.json, leaving checks and tags for later",
              only_stages);
    declare_results(line, results);
    declare_sharing(line, options.build.use_shared_indexes);
    line.negation("--no-attest", "Attach neither provenance nor an SBOM", options.attest);
    declare_build_options(line, options.build);
    declare_laziness(line);
    line.parse([&] {  // so that no failure leaves an earlier run's files to pass for this one's
        line.exclude("--stage",
                     {"--only", "--cell", "--where", "--retry-known-bad", "--jobs", "--history"});
        options.results = results;
        ResultsDirectory::discard_verdict(options.results);
        if (only_stages) {
            remove_tree(options.stage_file());
        }
    });
    RecipeRequest request = recipe.load(options.results);
    request.options.own_paths.emplace_back(gate.history);
    std::ranges::for_each(options.tags, require_valid_tag);
    options.rebuild = options.rebuild || !options.build.commands.use_cache;
    options.gate = gate.load(line, console);
    options.build.created = source_date_epoch();
    if (only_stages) {
        request.outline.suite = {};
    }

    BuildWorkspace opened(request.outline, console);
    Workspace& workspace = opened.workspace();
    const ResolvedRecipe resolved = resolve_with_suite(request.file, request.options, workspace);
    opened.lend_sandbox(options.build.commands);
    options.checks.selection.require_matches(resolved.suite.checks);
    if (!only_stages) {
        return report_publication(publish(resolved, options, workspace), options.results, gate,
                                  request.outline, console);
    }
    const auto outcome = stage_image(resolved, options, workspace);
    const auto* staging = std::get_if<Staging>(&outcome);
    return staging != nullptr ? report_staging(*staging, options.stage_file(), console)
                              : report_publication(std::get<Publication>(outcome), options.results,
                                                   gate, request.outline, console);
}

}  // namespace graft
