#pragma once

#include <functional>
#include <optional>
#include <string>

#include "support/types.hpp"

// The quoting and the variables of a Dockerfile. `escape` is its escape character.
namespace graft {

/// Gives a variable's value, or nothing if the variable is unset.
using VariableLookUp = std::function<std::optional<std::string>(const std::string&)>;

/// Removes quotes, and replaces `$A` and every form of `${A}`.
std::string expand_word(std::string_view word, char escape, const VariableLookUp& look_up);
/// Like `expand_word`, but also splits the result at white space that was not in quotes.
Strings expand_to_fields(std::string_view text, char escape, const VariableLookUp& look_up);
/// Like `expand_word`, for a here-document, in which quotes are plain text.
std::string expand_document(std::string_view text, const VariableLookUp& look_up);

/// Throws if the word is malformed, whatever its variables' values are.
void require_expandable(std::string_view word, char escape);

/// Removes and returns the text up to the first white space outside quotes. The quotes stay in it.
std::string_view consume_quoted_word(std::string_view& text, char escape);
Strings split_quoted_words(std::string_view text, char escape);

}  // namespace graft
