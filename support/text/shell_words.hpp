#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// Cuts `text` into words by the shell's quoting rules, expanding nothing. Throws on an open quote.
std::vector<std::string> split_shell_words(std::string_view text);

/// Quotes `words` as a line that a shell would split into the same words.
std::string join_shell_words(const std::vector<std::string>& words);

}  // namespace graft
