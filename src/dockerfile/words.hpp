#pragma once

#include <functional>
#include <optional>
#include <string>

#include "support/types.hpp"

// The quoting and the variables of a Dockerfile. `escape` is its escape character.
namespace graft {

/// Gives a variable's value, or nothing if the variable is unset.
using VariableLookUp = std::function<std::optional<std::string>(const std::string&)>;

/// Removes quotes, and replaces `$A`, `${A}` and the forms with `-`, `+`, `?`, `:-`, `:+` and `:?`.
std::string expand_word(std::string_view word, char escape, const VariableLookUp& look_up);

/// Removes and returns the text up to the first white space outside quotes. The quotes stay in it.
std::string_view consume_quoted_word(std::string_view& text, char escape);
Strings split_quoted_words(std::string_view text, char escape);

}  // namespace graft
