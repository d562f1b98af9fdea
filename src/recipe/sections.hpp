#pragma once

#include "recipe/mistakes.hpp"
#include "recipe/recipe.hpp"
#include "support/text/value.hpp"

// The parsers for a recipe's parts.
namespace graft {

Input parse_input(const Value& entry);
/// Gives every field that the resolved input will have, with a value of the right form.
InputFields placeholder_fields(const Input& input);

Location parse_location(const Value& value, const fs::path& directory);
/// Also gives the suite its architectures.
PublishSettings parse_publish(const Value& map, const Recipe& recipe, Suite& suite);

/// Leaves out each step that has a mistake.
std::vector<Step> parse_steps(const Value& list, Mistakes& mistakes);
/// The value's key must be a kind of step. `deps` is the key of that name beside it, if any.
Step parse_step(const Value& step, std::optional<bool> deps = {});
/// The step as an entry of `portable_recipe`.
nlohmann::json portable_step(const Step& step);

/// Reads `deps`. An empty value counts as an absent one, so that a parameter can choose the
/// default.
std::optional<bool> parse_deps(const Fields& fields);
Strings parse_secrets(const Value& list);
/// Reads a map, or a list of maps and of `KEY=VALUE` lines.
EnvList parse_env(const Value& value);
/// Reads shell text, which is to run under `shell`, or a list of arguments.
Strings parse_command(const Value& value, Strings shell);

}  // namespace graft
