#pragma once

#include <span>
#include <string_view>

namespace graft {

/// One of the files in `recipes/`, which are compiled into the program.
struct ShippedRecipe {
    std::string_view name;
    std::string_view text;

    /// Its first line, which is a comment.
    [[nodiscard]] std::string_view summary() const;
};

/// Sorted by name.
std::span<const ShippedRecipe> shipped_recipes();
/// Throws if there is none of that name.
const ShippedRecipe& shipped_recipe(std::string_view name);

/// A mount's `from` names a file of `recipes/files/` by this and its name.
inline constexpr std::string_view kShippedFilePrefix = "shipped://";

/// Its text. Throws if there is none of that name.
std::string_view shipped_file(std::string_view name);

}  // namespace graft
