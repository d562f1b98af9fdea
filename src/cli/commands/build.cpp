#include <fmt/core.h>

#include "cli/build_workspace.hpp"
#include "cli/commands.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "publish/build_and_name.hpp"
#include "recipe/shipped.hpp"
#include "support/json.hpp"
#include "support/overloaded.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

struct BuildFlags {
    explicit BuildFlags(CommandLine& line) : recipe(line), pull(line) {
        line.operand(
            "RECIPE",
            "A shipped recipe, a file ending in .yaml or .yml, or a directory with a Dockerfile",
            recipe.name);
        line.flag("-f,--file FILE", "The Dockerfile (default: the one in the directory)",
                  dockerfile);
        line.flag("--build-arg NAME[=VALUE]", "Give a value to one of its ARGs (repeatable)",
                  build_arguments);
        line.flag("--target STAGE", "Its stage to build (default: the last)", target);
        declare_command_options(line, build.commands);
        line.flag("-t,--tag NAME", "A name for the image (repeatable; default: the recipe's name)",
                  names);
        line.flag("--push", "Also send it to the registry of each name", push);
        line.flag("-o,--output DEST", "Also export it, as to oci:DIR[:TAG]", output);
        declare_sharing(line, build.use_shared_indexes);
        declare_laziness(line);
        line.parse();
    }

    RecipeFlags recipe;
    PullFlag pull;
    std::string dockerfile;
    Strings build_arguments;
    std::string target;
    Strings names;
    bool push = false;
    std::string output;
    BuildOptions build;
};

bool names_a_context(const BuildFlags& arguments) {
    const std::string& name = arguments.recipe.name;
    return !arguments.dockerfile.empty() ||
           (fs::is_directory(name) && !contains(shipped_recipes(), name, &ShippedRecipe::name));
}

Parameters build_arguments_from(const Strings& assignments) {
    const Variables host = host_environment();
    Parameters values;
    for (const std::string& assignment : assignments) {
        const Cut parts = cut(assignment, "=");
        const std::string name(parts.before);
        if (name.empty()) {
            throw Error::bad_input("--build-arg takes NAME=VALUE, or the NAME of a variable");
        }
        if (parts.found || host.contains(name)) {
            values[name] = parts.found ? std::string(parts.after) : host.at(name);
        }
    }
    return values;
}

/// The recipe that is just a Dockerfile, if the arguments name a context.
std::optional<Recipe> dockerfile_recipe_from(const BuildFlags& arguments) {
    if (!names_a_context(arguments)) {
        if (!arguments.build_arguments.empty() || !arguments.target.empty()) {
            throw Error::bad_input(
                "--build-arg and --target are for a Dockerfile, and {} is no directory",
                arguments.recipe.name)
                .with_hint("a recipe takes --set");
        }
        return std::nullopt;
    }
    if (arguments.recipe.has_set_or_lock()) {
        throw Error::bad_input("--set and --lock are for a recipe")
            .with_hint("a Dockerfile takes --build-arg, and can be a recipe's base");
    }
    const fs::path context = arguments.recipe.name;
    return Recipe{.name = image_name_after(
                      fs::weakly_canonical(fs::absolute(context / ".")).filename().native()),
                  .directory = ".",
                  .dockerfile = DockerfileBase{
                      .file = arguments.dockerfile.empty() ? (context / "Dockerfile").native()
                                                           : arguments.dockerfile,
                      .context = context,
                      .target = arguments.target,
                      .arguments = build_arguments_from(arguments.build_arguments),
                      .prefers_local = !arguments.pull.is_set()}};
}

/// "-o out" looks like a path, and must not become a push to Docker Hub.
Location export_location(const std::string& text) {
    Location location = Location::parse(text);
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote != nullptr && !text.starts_with(remote->name.registry + "/")) {
        throw Error::bad_input("-o: '{}' names neither a layout nor a registry", text)
            .with_hint("write oci:{} for a directory", text);
    }
    require_no_digest(location.selector, text);
    return location;
}

/// The layout or archive that is written, if any. An earlier one in the context is no source.
fs::path exported_path(const Location& destination) {
    return std::visit(Overloaded{[](const InLayout& in) { return in.directory; },
                                 [](const InArchive& in) { return in.file; },
                                 [](const auto& /*elsewhere*/) { return fs::path(); }},
                      destination.place);
}

std::vector<Location> names_for_build(const std::string& fallback, const BuildFlags& arguments) {
    if (arguments.push && arguments.names.empty()) {
        throw Error::bad_input("--push needs to know where to")
            .with_hint("add -t REGISTRY/NAME:TAG");
    }
    std::vector<Location> names;
    for (const std::string& text :
         arguments.names.empty() ? std::vector{fallback} : arguments.names) {
        const auto [repository, selector] = parse_local_name(text);
        require_no_digest(selector, text);
        if (arguments.push && !text.starts_with("local:")) {
            names.push_back({.place = InRegistry{repository}, .selector = selector});
        }
        names.push_back({.place = InStore{repository}, .selector = selector});
    }
    if (!arguments.output.empty()) {
        names.push_back(export_location(arguments.output));
    }
    return names;
}

}  // namespace

ExitStatus build_command(CommandLine& line, Console& console) {
    BuildFlags arguments(line);
    const std::optional<Recipe> dockerfile = dockerfile_recipe_from(arguments);
    const auto request = dockerfile ? std::nullopt : std::optional(arguments.recipe.load());
    RecipeOutline outline =
        request ? request->outline
                : RecipeOutline{.name = dockerfile.value_or(Recipe()).name, .has_dockerfile = true};
    outline.suite = {};
    const std::vector<Location> names = names_for_build(outline.name, arguments);
    arguments.build.created = source_date_epoch();

    BuildWorkspace opened(outline, console);
    Workspace& workspace = opened.workspace();
    const ResolveOptions for_dockerfile{.platform = arguments.recipe.platform,
                                        .own_paths = {exported_path(names.back())}};
    const PinnedRecipe pinned =
        request ? resolve_recipe(request->file, request->options, workspace)
                : pin_recipe(dockerfile.value_or(Recipe()), for_dockerfile, workspace);
    arguments.build.commands.sandbox = opened.sandbox_for(pinned);
    const Digest digest = build_and_name(pinned, names, arguments.build, workspace);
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
    return report_image(outcome, {{"names", written}}, console);
}

}  // namespace graft
