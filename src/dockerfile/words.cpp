#include "dockerfile/words.hpp"

#include "dockerfile/word_pattern.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Expanded text, both whole and as fields.
struct Expansion {
    std::string text;
    Strings fields{""};

    void add_quoted(std::string_view part) {
        text += part;
        fields.back() += part;
    }

    void add_unquoted(std::string_view part) {
        for (const char c : part) {
            if (!contains(" \t\r\n\v\f", c)) {
                fields.back() += c;
            } else if (!fields.back().empty()) {
                fields.emplace_back();
            }
        }
        text += part;
    }
};

class Expander {
public:
    struct Settings {
        char escape = '\\';
        bool has_quotes = true;
        /// A trial finds only mistakes of syntax, so `${A?}` does not fail in it.
        bool is_trial = false;
    };

    Expander(std::string_view word, Settings settings, const VariableLookUp& look_up)
        : word_(word), rest_(word), settings_(settings), look_up_(&look_up) {}

    Expansion expand_all() { return expand(std::nullopt, false); }

private:
    /// Expands up to the character `end`. A pattern `keeps_escapes`, to read them itself.
    Expansion expand(std::optional<char> end, bool keeps_escapes) {
        Expansion result;
        while (!rest_.empty() || end) {
            const char c = take(end.value_or('\0'));
            if (c == end) {
                break;
            }
            if (c == '$') {
                result.add_unquoted(variable());
            } else if (c == settings_.escape) {
                result.add_quoted(
                    std::string(keeps_escapes ? 1 : 0, c).append(take_front(rest_, 1)));
            } else if (c == '"' && settings_.has_quotes) {
                result.add_quoted(double_quoted(keeps_escapes));
            } else if (c == '\'' && settings_.has_quotes) {
                result.add_quoted(take_front(rest_, rest_.find(c)));
                take(c);
            } else {
                result.add_unquoted({&c, 1});
            }
        }
        return result;
    }

    char take(char awaited) {
        if (rest_.empty()) {
            throw Error::bad_input("a {} is missing in: {}", awaited, word_);
        }
        return take_front(rest_, 1).front();
    }

    std::string double_quoted(bool keeps_escapes) {
        std::string text;
        for (char c = take('"'); c != '"'; c = take('"')) {
            if (c == '$') {
                text += variable();
            } else if (c == settings_.escape && !rest_.empty() &&
                       (contains("\"$", rest_.front()) || rest_.front() == c)) {
                text.append(keeps_escapes ? 1 : 0, c) += take('"');
            } else {
                text += c;
            }
        }
        return text;
    }

    std::string take_name() {
        static const Pattern name(R"(^(\p{Nd}+|[-@*#?$!]|[\pL\p{Nd}_]+))");
        return std::string(take_front(rest_, name.last_match(rest_).value_or("").size()));
    }

    std::string variable() {
        constexpr int kDeepest = 32;
        const bool has_braces = consume_prefix(rest_, "{");
        const std::string name = take_name();
        if (!has_braces) {
            return name.empty() ? "$" : (*look_up_)(name).value_or("");
        }
        if (name.empty() || ++depth_ > kDeepest) {
            throw bad_substitution();
        }
        std::string text = substitute(name, (*look_up_)(name));
        --depth_;
        return text;
    }

    /// Reads what follows the name in `${}`.
    std::string substitute(const std::string& name, const std::optional<std::string>& value) {
        const bool is_empty_unset = consume_prefix(rest_, ":");
        const char operation = take('}');
        if (contains("-+?", operation)) {
            return choose(name, is_empty_unset && value == "" ? std::nullopt : value, operation);
        }
        if (is_empty_unset || !contains("}#%/", operation)) {
            throw bad_substitution();
        }
        std::string text = value.value_or("");
        if (operation == '}') {
            return text;
        }
        const Reach reach = consume_prefix(rest_, {&operation, 1}) ? Reach::Most : Reach::Least;
        const std::string pattern = expand(operation == '/' ? '/' : '}', true).text;
        if (operation == '/') {
            const std::string by = expand('}', true).text;
            require_size_within(reach == Reach::Most ? by.size() * text.size() : 0, 16 * kMiB,
                                "what a replacement may give");
            return with_replacement(text, pattern, by, reach);
        }
        return (operation == '#' ? without_prefix : without_suffix)(text, pattern, reach);
    }

    std::string choose(const std::string& name, const std::optional<std::string>& value,
                       char operation) {
        const std::string word = expand('}', false).text;
        if (operation == '?' && !value && !settings_.is_trial) {
            throw Error::bad_input("{} is not set: {}", name, word)
                .with_hint("give it a value with --build-arg");
        }
        if (operation == '+') {
            return value ? word : "";
        }
        return value.value_or(word);
    }

    [[nodiscard]] Error bad_substitution() const {
        return Error::bad_input("graft cannot expand {}", word_)
            .with_hint(
                "a name in ${} may be followed by -, +, ?, :-, :+, :?, #, ##, %, %%, / or //");
    }

    std::string_view word_;
    std::string_view rest_;
    Settings settings_;
    const VariableLookUp* look_up_;
    int depth_ = 0;
};

}  // namespace

std::string expand_word(std::string_view word, char escape, const VariableLookUp& look_up) {
    return Expander(word, {.escape = escape}, look_up).expand_all().text;
}

Strings expand_to_fields(std::string_view text, char escape, const VariableLookUp& look_up) {
    Strings fields = Expander(text, {.escape = escape}, look_up).expand_all().fields;
    std::erase(fields, "");
    return fields;
}

std::string expand_document(std::string_view text, const VariableLookUp& look_up) {
    return Expander(text, {.has_quotes = false}, look_up).expand_all().text;
}

void require_expandable(std::string_view word, char escape) {
    const VariableLookUp nothing = [](const std::string& /*name*/) { return std::nullopt; };
    Expander(word, {.escape = escape, .is_trial = true}, nothing).expand_all();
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
