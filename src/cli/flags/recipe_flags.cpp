#include "cli/flags/recipe_flags.hpp"

#include "cli/flags/values.hpp"
#include "cli/help/layout.hpp"
#include "cli/help/mixups.hpp"
#include "recipe/parameter_help.hpp"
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
    line.flag("--lock FILE", "Take the base, commits and files that this lock pins", lock);
    declare_platform(line, platform);
    line.extend_help([this](const Strings& operands) { return parameter_help(operands); });
}

void RecipeFlags::declare_operand(CommandLine& line, std::string_view help) {
    has_default_ = !line.acts_as_docker();
    if (!has_default_) {
        line.operand("RECIPE", help, name);
        return;
    }
    line.operand("RECIPE", help, name, [&line] {
        if (line.has("--file")) {
            throw Error::bad_input("an argument is missing: the Dockerfile's directory")
                .with_hint("end the command with '.' for this directory");
        }
        return default_recipe();
    });
}

std::string RecipeFlags::parameter_help(const Strings& operands) const {
    std::string recipe = name.empty() && !operands.empty() ? operands.front() : name;
    if (recipe.empty() && has_default_ && path_exists(kDefaultRecipe)) {
        recipe = kDefaultRecipe;
    }
    if (!names_a_yaml_file(recipe) && !is_shipped_recipe(recipe)) {
        return "";
    }
    try {
        return describe_parameters(recipe_file_named(recipe));
    } catch (const Error& error) {
        return wrap_help(fmt::format("The recipe's parameters cannot be shown: {}", error.what()));
    }
}

RecipeRequest RecipeFlags::load(const fs::path& results) const {
    return request_for(recipe_file_named(name), results);
}

RecipeRequest RecipeFlags::request_for(RecipeFile file, const fs::path& results) const {
    ResolveOptions options{.parameters = parameters,
                           .platform = platform,
                           .own_paths = {results, kDefaultResults, lock}};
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
    if (!is_shipped_recipe(name)) {
        throw not_a_recipe(name);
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
