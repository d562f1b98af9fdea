#include "support/text/shell_words.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

Strings split_shell_words(std::string_view text) {
    Strings words;
    bool in_word = false;
    const auto word = [&]() -> std::string& {
        return std::exchange(in_word, true) ? words.back() : words.emplace_back();
    };
    char quote = '\0';
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool escapes = c == '\\' && quote != '\'' && i + 1 < text.size() &&
                             (quote == '\0' || contains("\"\\$`\n", text[i + 1]));
        if (escapes) {
            if (text[++i] != '\n') {
                word() += text[i];
            }
        } else if (quote != '\0' && c == quote) {
            quote = '\0';
        } else if (quote == '\0' && contains("'\"", c)) {
            quote = c;
            word();
        } else if (quote == '\0' && contains(" \t\r\n", c)) {
            in_word = false;
        } else {
            word() += c;
        }
    }
    if (quote != '\0') {
        throw Error::bad_input("a {} quote is never closed", quote);
    }
    return words;
}

std::string join_shell_words(const Strings& words) {
    const auto quote = [](const std::string& word) {
        return is_word(word, "-_./:=@,+%") ? word : "'" + replace_all(word, "'", "'\\''") + "'";
    };
    return join(transformed(words, quote), " ");
}

}  // namespace graft
