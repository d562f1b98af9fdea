#include "cli/commands.hpp"
#include "recipe/parameter_help.hpp"
#include "recipe/recipe_file.hpp"
#include "recipe/shipped.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Json shipped_as_json(const ShippedRecipe& recipe) {
    const RecipeFile file(recipe.text, recipe.name);
    const auto parameters = transformed(file.parameters(), [](const DeclaredParameter& each) {
        return Json{{"name", each.name}, {"default", each.fallback}, {"meaning", each.meaning}};
    });
    return {{"name", recipe.name},
            {"summary", recipe.summary()},
            {"params", file.defaults()},
            {"parameters", parameters},
            {"text", recipe.text}};
}

std::string summary_with_parameters(const ShippedRecipe& recipe) {
    return fmt::format("{}: {}\n\n{}", recipe.name, recipe.summary(),
                       describe_parameters(RecipeFile(recipe.text, recipe.name)));
}

}  // namespace

ExitStatus recipes_command(CommandLine& line, Console& console) {
    std::string name;
    bool wants_parameters = false;
    line.operand("NAME", "The recipe to print", name, CommandLine::Presence::Optional);
    line.flag("--params", "Show each parameter with its default and its meaning", wants_parameters);
    line.parse();
    if (!name.empty()) {
        const ShippedRecipe& recipe = shipped_recipe(name);
        console.result(shipped_as_json(recipe), wants_parameters ? summary_with_parameters(recipe)
                                                                 : std::string(recipe.text));
        return ExitStatus::Done;
    }
    const Json list = transformed(shipped_recipes(), shipped_as_json);
    if (wants_parameters) {
        console.result(list, join(transformed(shipped_recipes(), summary_with_parameters), "\n"));
        return ExitStatus::Done;
    }
    console.result(list,
                   format_table(transformed(shipped_recipes(), [](const ShippedRecipe& recipe) {
                       return Strings{std::string(recipe.name), std::string(recipe.summary())};
                   })));
    if (!console.wants_json()) {
        console.note("'graft recipes NAME --params' shows a recipe's parameters");
    }
    return ExitStatus::Done;
}

}  // namespace graft
