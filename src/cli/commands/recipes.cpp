#include "cli/commands.hpp"
#include "recipe/recipe_file.hpp"
#include "recipe/shipped.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus recipes_command(CommandLine& line, Console& console) {
    std::string name;
    line.operand("NAME", "The one to print", name, CommandLine::Presence::Optional);
    line.parse();
    const auto as_json = [](const ShippedRecipe& recipe) {
        return Json{{"name", recipe.name},
                    {"summary", recipe.summary()},
                    {"params", RecipeFile(recipe.text, recipe.name).defaults()},
                    {"text", recipe.text}};
    };
    if (!name.empty()) {
        const ShippedRecipe& recipe = shipped_recipe(name);
        console.result(as_json(recipe), recipe.text);
        return ExitStatus::Done;
    }
    Json list = Json::array();
    Rows rows;
    for (const ShippedRecipe& recipe : shipped_recipes()) {
        list.push_back(as_json(recipe));
        rows.push_back({std::string(recipe.name), std::string(recipe.summary())});
    }
    console.result(list, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
