#pragma once

#include <span>
#include <string_view>

namespace graft {

/// A file of `recipes/`, which is compiled into the program.
struct ShippedRecipe {
    std::string_view name;
    std::string_view text;

    /// The comment on the recipe's first line.
    [[nodiscard]] std::string_view summary() const;
};

/// The recipes are sorted by name.
std::span<const ShippedRecipe> shipped_recipes();
/// Throws if no recipe has that name.
const ShippedRecipe& shipped_recipe(std::string_view name);

/// A mount's `from` names a file of `recipes/files/` by this prefix and the file's name.
inline constexpr std::string_view kShippedFilePrefix = "shipped://";

/// Gives the file's text, or throws if no file has that name.
std::string_view shipped_file(std::string_view name);

}  // namespace graft
