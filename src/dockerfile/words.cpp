#include "dockerfile/words.hpp"

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

class Expander {
public:
    Expander(std::string_view word, char escape, const VariableLookUp& look_up)
        : word_(word), rest_(word), escape_(escape), look_up_(&look_up) {}

    /// Expands up to the character `end`, or else the whole rest of the word.
    std::string expand(std::optional<char> end) {
        std::string text;
        while (!rest_.empty() || end) {
            const char c = take(end.value_or('\0'));
            if (c == end) {
                break;
            }
            if (c == '$') {
                text += variable();
            } else if (c == escape_) {
                text += escaped(end == '"');
            } else if (c == '"') {
                text += expand('"');
            } else if (c == '\'' && end != '"') {
                text += single_quoted();
            } else {
                text += c;
            }
        }
        return text;
    }

private:
    char take(char awaited) {
        if (rest_.empty()) {
            throw Error::bad_input("a {} is missing in: {}", awaited, word_);
        }
        const char c = rest_.front();
        rest_.remove_prefix(1);
        return c;
    }

    std::string single_quoted() {
        std::string text;
        for (char c = take('\''); c != '\''; c = take('\'')) {
            text += c;
        }
        return text;
    }

    std::string escaped(bool is_quoted) {
        if (rest_.empty()) {
            return "";
        }
        const char next = rest_.front();
        return {is_quoted && next != '"' && next != '$' && next != escape_ ? escape_ : take(next)};
    }

    std::string variable() {
        const bool has_braces = consume_prefix(rest_, "{");
        const std::string name(consume_word(rest_, "_"));
        if (!has_braces && name.empty()) {
            return "$";
        }
        std::optional<std::string> value = (*look_up_)(name);
        if (!has_braces || (!name.empty() && consume_prefix(rest_, "}"))) {
            return value.value_or("");
        }
        if (consume_prefix(rest_, ":") && value && value->empty()) {
            value.reset();
        }
        const char operation = take('}');
        constexpr int kDeepest = 32;
        if (name.empty() || !contains("-+?", operation) || ++depth_ > kDeepest) {
            throw Error::bad_input("graft cannot expand {}", word_)
                .with_hint("it knows $A, ${A}, ${A:-word}, ${A:+word} and ${A:?message}");
        }
        const std::string word = expand('}');
        --depth_;
        if (operation == '?' && !value) {
            throw Error::bad_input("{} is not set: {}", name, word)
                .with_hint("give it a value with --build-arg");
        }
        if (operation == '+') {
            return value ? word : "";
        }
        return value.value_or(word);
    }

    std::string_view word_;
    std::string_view rest_;
    char escape_;
    const VariableLookUp* look_up_;
    int depth_ = 0;
};

}  // namespace

std::string expand_word(std::string_view word, char escape, const VariableLookUp& look_up) {
    return Expander(word, escape, look_up).expand(std::nullopt);
}

std::string_view consume_quoted_word(std::string_view& text, char escape) {
    std::size_t end = 0;
    for (char quote = 0; end < text.size() && (quote != 0 || !contains(" \t", text[end])); ++end) {
        if (const char c = text[end]; c == escape && quote != '\'') {
            ++end;
        } else if (c == quote) {
            quote = 0;
        } else if (quote == 0 && contains("\"'", c)) {
            quote = c;
        }
    }
    const std::string_view word = text.substr(0, end);
    text = trim(text.substr(word.size()));
    return word;
}

Strings split_quoted_words(std::string_view text, char escape) {
    Strings words;
    for (text = trim(text); !text.empty();) {
        words.emplace_back(consume_quoted_word(text, escape));
    }
    return words;
}

}  // namespace graft
