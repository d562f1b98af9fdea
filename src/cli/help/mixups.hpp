#pragma once

#include <string>

#include "registry/location.hpp"
#include "support/error.hpp"

// Errors for an operand that is missing or of the wrong kind, which say what was probably meant.
namespace graft {

inline constexpr const char* kDefaultRecipe = "graft.yaml";

bool is_shipped_recipe(const std::string& name);

/// Returns `kDefaultRecipe`, or throws if this directory has no such file.
std::string default_recipe();

/// For a name that is neither a YAML file's nor a shipped recipe's.
Error not_a_recipe(const std::string& name);

/// For a recipe's name or file that stands where an image belongs.
Error not_an_image(const std::string& recipe);

/// Like `Location::parse`, but refuses a recipe's file, which would be asked of Docker Hub.
Location parse_image_operand(const std::string& text);

}  // namespace graft
