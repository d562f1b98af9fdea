#pragma once

#include "recipe/step.hpp"
#include "support/json.hpp"
#include "support/text/value.hpp"

// What the files that read and write steps share.
namespace graft {

/// Reads a text or a list of texts, and refuses an empty one.
Strings at_least_one(const Value& value);
/// Leaves out settings that have their default value, so that a new key changes no digest.
Json without_defaults(const Json& settings);

Step::Action parse_wheel(const Value& value, const Fields& fields);
Step::Action parse_pip(const Value& value, const Fields& fields);
Step::Action parse_uninstall(const Value& value, const Fields& fields);
/// Reads the keys that `pip` shares with a `wheel` that has `deps: true`.
Requirements parse_requirements(const Fields& fields);

Json settings_of(const WheelStep& step);
Json settings_of(const PipStep& step);
Json settings_of(const UninstallStep& step);

}  // namespace graft
