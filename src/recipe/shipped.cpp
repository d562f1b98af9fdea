#include "recipe/shipped.hpp"

#include <fmt/core.h>

#include <array>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {

std::string_view ShippedRecipe::summary() const {
    return cut(cut(text, "\n").before, "# ").after;
}

std::span<const ShippedRecipe> shipped_recipes() {
    static constexpr std::array kRecipes{
#include "shipped_recipes.inc"
    };
    return kRecipes;
}

const ShippedRecipe& shipped_recipe(std::string_view name) {
    std::vector<std::string_view> names;
    for (const ShippedRecipe& recipe : shipped_recipes()) {
        if (recipe.name == name) {
            return recipe;
        }
        names.push_back(recipe.name);
    }
    throw Error(ErrorKind::BadInput,
                fmt::format("'{}' is neither a shipped recipe nor a .yaml or .yml file", name),
                suggest(name, names));
}

std::string_view shipped_file(std::string_view name) {
    static constexpr std::array kFiles{
#include "shipped_files.inc"
    };
    std::vector<std::string_view> names;
    for (const auto& file : kFiles) {
        if (file.name == name) {
            return file.text;
        }
        names.push_back(file.name);
    }
    throw Error(ErrorKind::BadInput, fmt::format("graft ships no file '{}'", name),
                suggest(name, names));
}

}  // namespace graft
