#pragma once

#include <string>
#include <string_view>

// Help texts fit 80 columns. The man page, the completions and the reference are made from them,
// and rely on this form: a title ends in a colon, an entry starts with two spaces, and a line that
// continues an entry starts with more.
namespace graft {

/// Where the meaning of an entry starts.
inline constexpr std::size_t kCommandColumn = 13;
inline constexpr std::size_t kFlagColumn = 28;

/// Breaks `text` at spaces into lines that start at `column`, each with its newline.
std::string wrap_help(std::string_view text, std::size_t column = 0);

/// A term that reaches into the column has its meaning on the next line.
std::string help_entry(std::string_view term, std::string_view meaning, std::size_t column);

/// Starts with an empty line. Without entries there is no section.
std::string help_section(std::string_view title, std::string_view entries);

}  // namespace graft
