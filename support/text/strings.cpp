#include "support/text/strings.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <span>
#include <sstream>
#include <utility>

#include "support/error.hpp"

namespace graft {
namespace {

/// Maps the alphabet that starts at `from` to the one that starts at `to`.
std::string with_letters_moved(std::string_view text, char from, char to) {
    std::string moved(text);
    for (char& c : moved) {
        if (c >= from && c <= from + ('z' - 'a')) {
            c = static_cast<char>(c - from + to);
        }
    }
    return moved;
}

/// Counts the insertions, deletions, replacements and swaps of neighbours that make `b` of `a`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above = row;
    for (std::size_t i = 1; i <= a.size(); ++i) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        row[0] = i;
        for (std::size_t j = 1; j < row.size(); ++j) {
            row[j] = std::min(
                {above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return row.back();
}

/// A typing mistake seldom hits the first letter, and a short word with one letter replaced is
/// usually another word.
bool is_mistyped(std::string_view word, std::string_view meant) {
    constexpr std::size_t kShort = 4;
    constexpr std::size_t kLettersForEachMistake = 8;
    const bool is_other_word = word.size() <= kShort && word.size() == meant.size() &&
                               !std::ranges::is_permutation(word, meant);
    return word == meant ||
           (word.size() > 2 && meant.starts_with(word.front()) && !is_other_word &&
            edit_distance(word, meant) <= 1 + word.size() / kLettersForEachMistake);
}

Cut cut_at(std::string_view text, std::size_t position, std::size_t length) {
    if (position == std::string_view::npos) {
        return {.before = text};
    }
    return {
        .before = text.substr(0, position), .after = text.substr(position + length), .found = true};
}

}  // namespace

bool is_lower_hex(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_word(std::string_view text, std::string_view extra) {
    return !consume_word(text, extra).empty() && text.empty();
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n\f\v";
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string to_lower(std::string_view text) {
    return with_letters_moved(text, 'A', 'a');
}

std::string to_upper(std::string_view text) {
    return with_letters_moved(text, 'a', 'A');
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (Cut parts = cut(text, from); parts.found; parts = cut(text, from)) {
        result.append(parts.before).append(to);
        text = parts.after;
    }
    return result.append(text);
}

std::string_view without_byte_order_mark(std::string_view text) {
    consume_prefix(text, "\xEF\xBB\xBF");
    return text;
}

bool consume_prefix(std::string_view& text, std::string_view prefix) {
    const bool present = text.starts_with(prefix);
    text.remove_prefix(present ? prefix.size() : 0);
    return present;
}

bool consume_suffix(std::string_view& text, std::string_view suffix) {
    const bool present = text.ends_with(suffix);
    text.remove_suffix(present ? suffix.size() : 0);
    return present;
}

std::string_view consume_word(std::string_view& text, std::string_view extra) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, [&](char c) {
                                    return is_alphanumeric(c) || contains(extra, c);
                                }));
    text.remove_prefix(word.size());
    return word;
}

std::optional<std::uint64_t> consume_number(std::string_view& text) {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    const auto number = parse_unsigned(digits);
    text.remove_prefix(number ? digits.size() : 0);
    return number;
}

Cut cut(std::string_view text, std::string_view separator) {
    return cut_at(text, text.find(separator), separator.size());
}

Cut cut_last(std::string_view text, std::string_view separator) {
    return cut_at(text, text.rfind(separator), separator.size());
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (Cut rest{.after = text, .found = true}; rest.found;) {
        rest = cut(rest.after, {&separator, 1});
        parts.push_back(rest.before);
    }
    return parts;
}

Strings split_fields(std::string_view text) {
    std::istringstream stream{std::string(text)};
    return {std::istream_iterator<std::string>(stream), std::istream_iterator<std::string>()};
}

std::vector<std::string_view> split_lines(std::string_view text) {
    auto lines = split(text, '\n');
    if (lines.back().empty()) {
        lines.pop_back();
    }
    for (auto& line : lines) {
        consume_suffix(line, "\r");
    }
    return lines;
}

std::string list_briefly(const Strings& items) {
    constexpr std::size_t kShown = 3;
    if (items.size() <= kShown) {
        return join(items, ", ");
    }
    return fmt::format("{} and {} more", join(std::span(items).first(kShown), ", "),
                       items.size() - kShown);
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    if (error != std::errc{} || end != text.end()) {
        return std::nullopt;
    }
    return value;
}

std::string format_size(std::uint64_t bytes) {
    constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 999.95 && unit + 1 < kUnits.size(); ++unit) {
        value /= 1000;
    }
    return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& choices) {
    if (choices.empty()) {
        return {};
    }
    const std::string lower = to_lower(word.substr(0, 200));  // distances take quadratic time
    const auto likely = filtered(
        choices, [&](std::string_view choice) { return is_mistyped(lower, to_lower(choice)); });
    if (!likely.empty()) {
        // A letter is left out more often than one is added, so the longer word wins a tie.
        const auto remoteness = [&](std::string_view choice) {
            return std::pair(edit_distance(lower, to_lower(choice)), -std::ssize(choice));
        };
        return fmt::format("did you mean '{}'?", std::ranges::min(likely, {}, remoteness));
    }
    return fmt::format("use one of: {}", join(choices, ", "));
}

std::optional<std::string> environment_variable(const char* name) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0') {
        return std::nullopt;
    }
    return value;
}

std::uint64_t parse_size(std::string_view text) {
    constexpr double kLargest = 1e18;
    const std::string lower = to_lower(text);
    double count = 0;
    const char* end =
        std::from_chars(lower.data(), std::to_address(lower.end()), count, std::chars_format::fixed)
            .ptr;
    std::string_view unit = trim(end);
    if (!consume_suffix(unit, "ib")) {
        consume_suffix(unit, "b");
    }
    const std::size_t power = unit.size() == 1 ? std::string_view("kmgt").find(unit) + 1 : 0;
    const double bytes = count * static_cast<double>(1ULL << (10 * power));
    if (bytes >= 1 && bytes < kLargest && (power > 0 || unit.empty())) {
        return static_cast<std::uint64_t>(bytes);
    }
    throw Error::bad_input("'{}' is not a size", text).with_hint("write one such as 64m or 8g");
}

std::optional<double> parse_number(std::string_view text) {
    consume_prefix(text, "+");
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const bool is_valid = error == std::errc() && end == text.end() && std::isfinite(number);
    return is_valid ? std::optional(number) : std::nullopt;
}

double parse_share(std::string_view text) {
    std::string_view digits = text;
    const bool is_percent = consume_suffix(digits, "%");
    const double number = parse_number(trim(digits)).value_or(-1);
    if (number < 0 || (!is_percent && number >= 1)) {
        throw Error::bad_input("'{}' is not a share", text).with_hint("write one such as 5%");
    }
    return is_percent ? number / 100 : number;
}

}  // namespace graft
