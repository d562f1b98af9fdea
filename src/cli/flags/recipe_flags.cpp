#include "cli/flags/recipe_flags.hpp"

#include "cli/flags/values.hpp"
#include "recipe/shipped.hpp"

namespace graft {

Suite RecipeRequest::suite_for(const std::optional<BuildRecord>& record,
                               Workspace& workspace) const {
    const auto is_carried = [&](const Input& input) {
        return record && record->lock.inputs.contains(input.name);
    };
    ResolveOptions for_image = options;
    if (record && !options.lock && std::ranges::all_of(outline.inputs, is_carried)) {
        for_image.lock = record->lock;
    }
    return resolve_suite(file, for_image, workspace);
}

RecipeFlags::RecipeFlags(CommandLine& line) {
    line.repeatable("--set NAME=VALUE",
                    "Give a value to one of the recipe's parameters (repeatable)",
                    [this](const std::string& text) {
                        const auto [parameter, value] = parse_assignment(text, "NAME=VALUE");
                        parameters[parameter] = value;
                    });
    line.flag("--lock FILE", "Take all that can move from this lock", lock);
    declare_platform(line, platform);
}

RecipeRequest RecipeFlags::load(const fs::path& results) const {
    return request_for(recipe_file_named(name), results);
}

RecipeRequest RecipeFlags::request_for(RecipeFile file, const fs::path& results) const {
    ResolveOptions options{
        .parameters = parameters, .platform = platform, .own_paths = {results, lock}};
    if (!lock.empty()) {
        options.lock =
            Lock::parse(in_context("--lock", [&] { return read_text_file(lock); }), lock);
    }
    RecipeOutline outline = file.outline(parameters_for(file, options));
    return {.file = std::move(file), .options = std::move(options), .outline = std::move(outline)};
}

Candidate RecipeFlags::load_stage(const std::string& file) const {
    if ((!name.empty() && name != file) || has_set_or_lock()) {
        throw Error::bad_input("a stage has its checks, so it takes no --recipe, --set or --lock")
            .with_hint("give those to 'publish --stage'");
    }
    return Candidate::load(file);
}

void RecipeFlags::refuse_strays() const {
    if (name.empty() && has_set_or_lock()) {
        throw Error::bad_input("--set and --lock need a recipe")
            .with_hint("leave them out, or add --recipe");
    }
}

RecipeFile recipe_file_named(const std::string& name) {
    if (names_a_yaml_file(name)) {
        return RecipeFile::load(name);
    }
    if (!names_a_recipe(name)) {
        throw Error::bad_input("'{}' is not a recipe", name)
            .with_hint(
                "name a file that ends in .yaml or .yml, or one of 'graft recipes'; a Dockerfile is built with 'graft build -f FILE DIRECTORY'");
    }
    return {shipped_recipe(name).text, name};
}

void require_checks(const Suite& suite, const std::string& source) {
    if (suite.checks.empty()) {
        throw Error::bad_input("{} has no checks to run", source)
            .with_hint("add some under 'checks'");
    }
}

}  // namespace graft
