#pragma once

#include "recipe/recipe.hpp"
#include "support/text/value.hpp"

// The parsers for a recipe's parts.
namespace graft {

Input parse_input(const Value& entry);
/// Has every field that the input will have, with values of the right form.
InputFields placeholder_fields(const Input& input);

std::vector<Step> parse_steps(const Value& list);
/// The value's key must be a kind of step.
Step parse_step(const Value& step);

std::vector<std::string> parse_secrets(const Value& list);
/// A map, or a list of maps and of `KEY=VALUE` lines.
EnvList parse_env(const Value& value);
/// Shell text, which runs under `shell`, or a list of arguments.
std::vector<std::string> parse_command(const Value& value, std::vector<std::string> shell);

}  // namespace graft
