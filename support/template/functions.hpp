#pragma once

#include "support/json.hpp"

// The functions of Go's templates that scripts use, and those that Docker adds. A discarded JSON
// value stands for an absent label, which Go calls "no value".
namespace graft::templates {

void require_function(std::string_view name);
Json call_function(std::string_view name, const std::vector<Json>& arguments);

/// Spells a value as Go prints it.
std::string text_of(const Json& value);
bool is_true(const Json& value);

}  // namespace graft::templates
