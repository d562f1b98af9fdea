#pragma once

#include <string>
#include <string_view>

#include "recipe/recipe_file.hpp"

namespace graft {

/// Gives each parameter's comment, by the parameter's name. `document` was parsed from `source`.
Parameters parameter_meanings(const YamlNode& document, std::string_view source);

/// A section of a help text, with its heading: each parameter's default and meaning. It is empty
/// for a recipe without parameters.
std::string describe_parameters(const RecipeFile& file);

}  // namespace graft
