#pragma once

#include <string>
#include <string_view>

#include "support/types.hpp"

namespace graft {

/// Cuts `text` into words by the shell's quoting rules, expanding nothing. Throws on an open quote.
Strings split_shell_words(std::string_view text);

/// Quotes `words` as a line that a shell would split into the same words.
std::string join_shell_words(const Strings& words);

}  // namespace graft
