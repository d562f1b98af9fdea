// The commands that make or move an image, and print its name and digest.

#include <fmt/core.h>

#include "checks/run_checks.hpp"
#include "cli/actions/step_results.hpp"
#include "cli/build_inputs.hpp"
#include "cli/output.hpp"
#include "publish/copy_image.hpp"
#include "publish/verify.hpp"
#include "resolve/build_record.hpp"
#include "support/json.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// "-o out" looks like a path, and must not become a push to Docker Hub.
Location export_location(const std::string& text) {
    Location location = Location::parse(text);
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote != nullptr && !text.starts_with(remote->name.registry + "/")) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("-o: '{}' names neither a layout nor a registry", text),
                    fmt::format("write oci:{} for a directory", text));
    }
    require_no_digest(location.selector, text);
    return location;
}

/// An earlier export in the context is no source. Empty unless it is a layout or an archive.
fs::path exported_path(const Location& destination) {
    return std::visit(Overloaded{[](const InLayout& in) { return in.directory; },
                                 [](const InArchive& in) { return in.file; },
                                 [](const auto& /*elsewhere*/) { return fs::path(); }},
                      destination.place);
}

std::vector<Location> names_for_build(const Recipe& recipe, const Arguments& arguments) {
    if (arguments.push && arguments.names.empty()) {
        throw Error(ErrorKind::BadInput, "--push needs to know where to",
                    "add -t REGISTRY/NAME:TAG");
    }
    std::vector<Location> names;
    for (const std::string& text :
         arguments.names.empty() ? std::vector{recipe.name} : arguments.names) {
        const auto [repository, selector] = local_name_from(text);
        require_no_digest(selector, text);
        if (arguments.push && !text.starts_with("local:")) {
            names.push_back({.place = InRegistry{repository}, .selector = selector});
        }
        names.push_back({.place = InStore{repository}, .selector = selector});
    }
    if (!arguments.destination.empty()) {
        names.push_back(export_location(arguments.destination));
    }
    return names;
}

}  // namespace

ExitStatus publish_command(const Arguments& arguments, Console& console) {
    ResultsDirectory::discard_verdict(arguments.results);
    const fs::path stage_file = fs::path(arguments.results) / ResultsDirectory::kStageFile;
    if (arguments.stage) {
        remove_tree(stage_file);
    }
    RecipeRequest request = recipe_from(arguments);
    std::ranges::for_each(arguments.names, require_valid_tag);
    PublishOptions options{.job = job_options_from(arguments),
                           .results = arguments.results,
                           .tags = arguments.names,
                           .rebuild = arguments.rebuild || arguments.no_cache,
                           .force = arguments.force,
                           .attest = !arguments.no_attest,
                           .checks = check_options_from(arguments)};
    options.job.commands = command_options_from(arguments);
    const EarlySandbox sandbox(request.outline, arguments.stage ? Suite() : request.outline.suite);
    Workspace workspace(Store::default_home(), console);
    const PinnedRecipe pinned = resolve_recipe(request.file, request.options, workspace);
    options.job.commands.sandbox = sandbox.for_build(pinned);
    request.options.lock = pinned.lock;
    const Suite suite = resolve_suite(request.file, request.options, workspace);
    options.checks.selection.require_matches(suite.checks);

    if (arguments.stage) {
        const auto [stage, unchanged] = stage_image(pinned, suite, options, workspace);
        console.note(fmt::format("staged, with no tag moved: {}", stage_file.native()));
        report_to_step(
            {.title = "Staged", .name = display_name(stage.destination), .digest = stage.digest},
            console);
        return print_image(display_name(stage.destination), stage.digest,
                           {{"stage", stage_file.native()}, {"unchanged", unchanged}}, arguments,
                           console);
    }
    const auto [results, problems, tags, unchanged] = publish(pinned, suite, options, workspace);
    report_to_step({.title = unchanged ? "Nothing is new" : "Published",
                    .name = results.image_name,
                    .digest = results.digest,
                    .tags = tags,
                    .checks = results.checks,
                    .problems = problems},
                   console);
    Json details = results;
    details.update({{"tags", tags}, {"unchanged", unchanged}});
    if (problems.empty() || arguments.json) {
        print_image(results.image_name, results.digest, details, arguments, console);
    }
    return problems.empty() ? ExitStatus::Done
                            : report_failed_checks(problems, "; no tag was moved",
                                                   logs_hint(results, arguments), console);
}

ExitStatus build_command(const Arguments& arguments, Console& console) {
    const std::optional<Recipe> dockerfile = dockerfile_recipe_from(arguments);
    const auto request = dockerfile ? std::nullopt : std::optional(recipe_from(arguments));
    const Recipe outline = request ? request->outline : dockerfile.value_or(Recipe());
    const std::vector<Location> names = names_for_build(outline, arguments);
    JobOptions options = job_options_from(arguments);
    options.commands = command_options_from(arguments);
    const EarlySandbox sandbox(outline, {});
    Workspace workspace(Store::default_home(), console);

    const PinnedRecipe pinned = request ? resolve_recipe(request->file, request->options, workspace)
                                        : pin_recipe(outline,
                                                     {.platform = platform_from(arguments),
                                                      .own_paths = {exported_path(names.back())}},
                                                     workspace);
    options.commands.sandbox = sandbox.for_build(pinned);
    const Digest digest = build_and_name(pinned, names, options, workspace);
    Json written = Json::array();
    ImageOutcome outcome{
        .title = "Built", .name = display_name(names.front().place), .digest = digest};
    for (const Location& name : names) {
        if (to_string(name.place) == to_string(names.front().place)) {
            outcome.tags.push_back(name.selector.tag_or_latest());
        }
        written.push_back(
            fmt::format("{}:{}", to_string(name.place), name.selector.tag_or_latest()));
    }
    report_to_step(outcome, console);
    return print_image(outcome.name, digest, {{"names", written}}, arguments, console);
}

ExitStatus verify_command(const Arguments& arguments, Console& console) {
    const Location location = Location::parse(arguments.image);
    Workspace workspace(Store::default_home(), console);
    const Image image = workspace.load(location, platform_from(arguments));
    const auto [rebuilt, differences] =
        in_context("verifying " + arguments.image, [&] { return verify_image(image, workspace); });
    if (differences.empty() || arguments.json) {
        print_image(display_name(location.place), image.digest(),
                    {{"verified", differences.empty()},
                     {"rebuilt", rebuilt.str()},
                     {"differences", differences}},
                    arguments, console);
    }
    if (!differences.empty()) {
        console.error(
            fmt::format("{} is not what its recipe and lock give: {}", arguments.image,
                        join(differences, "; ")),
            "if you trust the image, check that the same versions of graft and git built it");
        return ExitStatus::Failed;
    }
    console.note(rebuilt == image.digest()
                     ? "verified: the rebuild has the same digest"
                     : "verified: the rebuild has the same files and config, compressed otherwise");
    return ExitStatus::Done;
}

ExitStatus copy_command(const Arguments& arguments, Console& console) {
    const Location from = Location::parse(arguments.image);
    const Location to = Location::parse(arguments.destination);
    const CopyOptions options{.platform = platform_from(arguments),
                              .share_indexes = !arguments.no_share_index};
    Workspace workspace(Store::default_home(), console);
    ImageOutcome outcome{.title = "Copied",
                         .name = to_string(to.place),
                         .digest = copy_image(from, to, options, workspace)};
    if (!to.selector.tag.empty()) {
        outcome.tags = {to.selector.tag};
    }
    report_to_step(outcome, console);
    return print_image(outcome.name, outcome.digest, {}, arguments, console);
}

}  // namespace graft
