#pragma once

#include "recipe/recipe.hpp"
#include "support/text/value.hpp"
#include "support/text/yaml.hpp"

namespace graft {

/// Checks the format, and not the other keys, since a later format may have more of them.
Fields top_level_of(const Value& root);

struct RecipeDocument {
    YamlNode root;
    /// Each parameter's comment, by the parameter's name.
    Parameters meanings;
};

/// Merges the document of `file` into the recipes that it extends, if any. The result has no
/// `extends`, and each node that came from another file says so.
RecipeDocument with_parents(RecipeDocument document, const fs::path& file);

}  // namespace graft
