#include "layers/change/file_mode.hpp"

#include "support/error.hpp"
#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::uint32_t kEverybody = 07777;
constexpr std::uint32_t kExecuteBits = 0111;

std::string_view consume_letters(std::string_view& text, std::string_view letters) {
    return take_front(text, text.find_first_not_of(letters));
}

std::uint32_t bits_of_people(std::string_view letters) {
    const auto if_named = [&](char letter, std::uint32_t bits) {
        return contains(letters, letter) ? bits : 0;
    };
    return letters.empty() ? kEverybody
                           : if_named('a', kEverybody) | if_named('u', 04700) |
                                 if_named('g', 02070) | if_named('o', 01007);
}

std::uint32_t bits_of_right(char letter, std::uint32_t mode, bool is_directory) {
    switch (letter) {
        case 'r':
            return 0444;
        case 'w':
            return 0222;
        case 'x':
            return kExecuteBits;
        case 'X':
            return is_directory || (mode & kExecuteBits) != 0 ? kExecuteBits : 0;
        case 's':
            return 06000;
        case 't':
            return 01000;
        default:  // the rights that "u", "g" or "o" has
            return (mode >> (3 * std::string_view("ogu").find(letter)) & 7U) * kExecuteBits;
    }
}

}  // namespace

FileMode FileMode::parse(std::string_view text) {
    FileMode mode;
    mode.text_ = text;
    if (text.empty() || is_digit(text.front())) {
        mode.number_ = parse_octal_mode(text);
        return mode;
    }
    for (std::string_view clause : split(text, ',')) {
        const std::uint32_t whose = bits_of_people(consume_letters(clause, "ugoa"));
        for (bool is_first = true; is_first || !clause.empty(); is_first = false) {
            if (clause.empty() || !contains("+-=", clause.front())) {
                throw Error::bad_input("'{}' is not a mode", text)
                    .with_hint("write one such as 755 or u+x");
            }
            const char operation = take_front(clause, 1).front();
            mode.changes_.push_back({.whose = whose,
                                     .operation = operation,
                                     .rights = std::string(consume_letters(clause, "rwxXstugo"))});
        }
    }
    return mode;
}

std::uint32_t FileMode::applied_to(std::uint32_t mode, bool is_directory) const {
    const std::uint32_t original = mode;
    for (const auto& [whose, operation, rights] : changes_) {
        std::uint32_t bits = 0;
        for (const char letter : rights) {
            bits |= whose & bits_of_right(letter, letter == 'X' ? original : mode, is_directory);
        }
        mode &= operation == '=' ? ~whose : ~bits;
        mode |= operation == '-' ? 0 : bits;
    }
    return number_.value_or(mode);
}

std::uint32_t parse_octal_mode(std::string_view text) {
    const auto mode = parse_unsigned(text, 8);
    if (!mode || *mode > kEverybody) {
        throw Error::bad_input("'{}' is not a mode in octal", text)
            .with_hint("write one such as 755");
    }
    return static_cast<std::uint32_t>(*mode);
}

}  // namespace graft
