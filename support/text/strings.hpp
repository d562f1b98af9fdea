#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/types.hpp"
#include "support/vectors.hpp"

// Text helpers. All work on ASCII and ignore the locale, which must never change a result.
namespace graft {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_alphanumeric(char c) {
    return is_digit(c) || is_letter(c);
}
constexpr bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}
constexpr bool contains(std::string_view text, char c) {
    return text.find(c) != std::string_view::npos;
}

constexpr bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
    return std::ranges::find(choices, word) != choices.end();
}

bool is_lower_hex(std::string_view text);
/// Whether `text` is not empty, and has only letters, digits and characters of `extra`.
bool is_word(std::string_view text, std::string_view extra);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string_view without_byte_order_mark(std::string_view text);

/// Removes `prefix` from `text` if it is there, and says whether it was.
bool consume_prefix(std::string_view& text, std::string_view prefix);
bool consume_suffix(std::string_view& text, std::string_view suffix);
/// Removes and returns the leading letters, digits and characters of `extra`.
std::string_view consume_word(std::string_view& text, std::string_view extra);
/// Removes and returns a leading decimal number.
std::optional<std::uint64_t> consume_number(std::string_view& text);

/// The text on either side of a separator. Without one, all is in `before`.
struct Cut {
    std::string_view before;
    std::string_view after;
    bool found = false;
};
Cut cut(std::string_view text, std::string_view separator);
Cut cut_last(std::string_view text, std::string_view separator);

/// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at every run of white space.
Strings split_fields(std::string_view text);
/// Returns the lines without their LF or CRLF.
std::vector<std::string_view> split_lines(std::string_view text);

template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
    std::string text;
    std::string_view pending;
    for (const auto& part : parts) {
        text.append(pending).append(part);
        pending = separator;
    }
    return text;
}

/// Formats a list as "a, b, c and 4 more".
std::string list_briefly(const Strings& items);

/// Returns nothing unless all of `text` is the number.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);

/// Formats a size such as "1.5 GB", in powers of 1000.
std::string format_size(std::uint64_t bytes);

/// Parses a size such as "64m" or "1.5G" in powers of 1024, as Docker does.
std::uint64_t parse_size(std::string_view text);

/// Returns a hint: "did you mean 'x'?" if `word` looks like a mistyped choice, or else all the
/// choices.
std::string suggest(std::string_view word, const std::vector<std::string_view>& choices);

/// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);

/// Returns nothing unless all of `text` is a finite number.
std::optional<double> parse_number(std::string_view text);

/// Parses a fraction such as "5%" or "0.05".
double parse_share(std::string_view text);

/// Spells each pair as NAME=VALUE.
Strings assignments_of(const auto& pairs) {
    return transformed(pairs, [](const auto& pair) { return pair.first + "=" + pair.second; });
}

}  // namespace graft
