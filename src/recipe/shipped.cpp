#include "recipe/shipped.hpp"

#include <array>

#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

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
    const auto recipes = shipped_recipes();
    const auto found = std::ranges::find(recipes, name, &ShippedRecipe::name);
    if (found == recipes.end()) {
        throw Error::bad_input("'{}' is neither a shipped recipe nor a .yaml or .yml file", name)
            .with_hint(suggest(name, transformed(recipes, &ShippedRecipe::name)));
    }
    return *found;
}

std::string_view shipped_file(std::string_view name) {
    static constexpr std::array kFiles{
#include "shipped_files.inc"
    };
    const auto* found = std::ranges::find(kFiles, name, &ShippedRecipe::name);
    if (found == kFiles.end()) {
        throw Error::bad_input("graft ships no file '{}'", name)
            .with_hint(suggest(name, transformed(kFiles, &ShippedRecipe::name)));
    }
    return found->text;
}

}  // namespace graft
