#include "support/secrets/leak_search.hpp"

#include <array>
#include <cstring>

#include "support/secrets/secret_text.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::size_t kLongestEscape = 8;

/// Removes one character or escape from the front of the text, and returns what it stands for.
char consume_unescaped(std::string_view& text) {
    using Escape = std::pair<std::string_view, char>;
    constexpr std::array<Escape, 10> kNamed{{{"\\n", ' '},
                                             {"\\r", ' '},
                                             {"\\t", ' '},
                                             {"&amp;", '&'},
                                             {"&lt;", '<'},
                                             {"&gt;", '>'},
                                             {"&quot;", '"'},
                                             {"&apos;", '"'},
                                             {"&#39;", '"'},
                                             {"&#10;", ' '}}};
    for (const auto& [escape, meaning] : kNamed) {
        if (consume_prefix(text, escape)) {
            return meaning;
        }
    }
    for (const std::string_view prefix : {"%", "\\x", "\\u00", "&#x"}) {
        std::string_view rest = text;
        if (const auto byte = consume_prefix(rest, prefix) && rest.size() >= 2
                                  ? parse_unsigned(take_front(rest, 2), 16)
                                  : std::nullopt;
            byte && (prefix != "&#x" || consume_prefix(rest, ";"))) {
            text = rest;
            return static_cast<char>(*byte);
        }
    }
    return take_front(text, 1).front();
}

/// Moves text to `bare` with its escapes undone, and without what wrapping and quoting add. The
/// last `spared` bytes stay, since they may be the start of an escape.
void strip_into(std::string& bare, std::string_view& text, std::size_t spared) {
    while (text.size() > spared) {
        char c = text.front();
        if (c == '%' || c == '\\' || c == '&') {
            c = consume_unescaped(text);
        } else {
            text.remove_prefix(1);
        }
        // A plus is a space in a form.
        if (static_cast<unsigned char>(c) > ' ' && c != '"' && c != '\'' && c != '\\' && c != '+') {
            bare += c;
        }
    }
}

/// The lines of a PEM file without those that name its kind. Empty for other text.
std::string body_of_key(std::string_view text) {
    std::string body;
    for (const std::string_view line : split_lines(text)) {
        body += line.starts_with("-----") ? "" : line;
    }
    return text.starts_with("-----BEGIN") ? body : "";
}

/// The secrets in a line of a file of variables, or of INI, TOML, YAML or JSON.
std::vector<std::string_view> secret_settings_in(std::string_view line) {
    std::vector<std::string_view> values;
    while (!line.empty()) {
        const std::string_view name = consume_word(line, "_-");
        take_front(line, line.find_first_not_of(" \t\"'"));
        if (!consume_prefix(line, "=") && !consume_prefix(line, ":")) {
            take_front(line, name.empty() && !line.empty() && !is_alphanumeric(line[0]) ? 1 : 0);
            continue;
        }
        line = trim(line);
        const bool is_quoted = line.starts_with('"') || line.starts_with('\'');
        const std::string_view value =
            is_quoted ? cut(line.substr(1), line.substr(0, 1)).before : cut(line, " #").before;
        const std::string_view first_word = cut(value, " ").before;
        if (!value.starts_with('{') && looks_secret(name, first_word)) {
            values.insert(values.end(), {value, is_quoted ? value : first_word});
            line.remove_prefix(first_word.size());
        }
    }
    return values;
}

/// The passwords of a .netrc. Empty for other text.
Strings netrc_passwords(std::string_view text) {
    Strings words;
    for (const std::string_view line : split_lines(text)) {
        append(words, split_fields(trim(line).starts_with('#') ? "" : line));
    }
    Strings passwords;
    for (std::size_t i = 1; i < words.size() && is_one_of(words[0], {"machine", "default"}); ++i) {
        if (words[i - 1] == "password") {
            passwords.push_back(words[i]);
        }
    }
    return passwords;
}

}  // namespace

void LeakSearch::add(const std::string& name, std::string_view secret) {
    secret = trim(secret);
    masks_.add(secret);
    add_spellings(name, secret);
    add_spellings(name, join(split_fields(secret), " "));  // as `echo $KEY | base64` has it
    add_spellings(name, body_of_key(secret));
    for (const UrlSecret& found : find_url_secrets(secret)) {
        add_spellings(name, found.login);
        add_spellings(name, found.secret);
        add_spellings(name, percent_decode(found.secret));
    }
    for (const std::string_view line : split_lines(secret)) {
        for (const std::string_view value : secret_settings_in(line)) {
            add_spellings(name, value);
        }
    }
    for (const std::string& password : netrc_passwords(secret)) {
        add_spellings(name, password);
    }
}

void LeakSearch::add_logins_in(const std::string& name, std::string_view text) {
    constexpr std::size_t kNoWord = 16;  // a shorter password may be one that any text has
    for (const UrlSecret& found : find_url_secrets(text)) {
        if (found.is_http && found.login.size() >= kShortestSecret) {
            add(name, found.secret.size() < kNoWord ? found.login : found.secret);
        }
    }
}

void LeakSearch::add_if_secret(const std::string& name, std::string_view value) {
    if (is_surely_secret(name, value)) {
        add(name, value);
    }
    add_logins_in("of the URL in " + name, value);
}

void LeakSearch::add_spellings(const std::string& name, std::string_view secret) {
    if (secret.size() < kShortestSecret) {
        return;
    }
    literal_.emplace(secret, name);
    Strings spellings = escaped_spellings(secret);
    for (const std::string& encoded : base64_spellings(secret)) {
        spellings.push_back(encoded);
        spellings.push_back(replace_all(replace_all(encoded, "+", "-"), "/", "_"));
    }
    for (std::string_view spelling : spellings) {
        longest_ = std::max(longest_, spelling.size());
        std::string bare;
        strip_into(bare, spelling, 0);
        if (bare.size() >= kShortestSecret) {
            bare_.emplace(std::move(bare), name);
        }
    }
}

std::optional<std::string> LeakSearch::find_in(Source& bytes) const {
    std::optional<std::string> found;
    const auto search = [&](std::string& window, const Needles& needles) {
        for (const auto& [needle, name] : needles) {
            if (memmem(window.data(), window.size(), needle.data(), needle.size()) != nullptr) {
                found = name;
            }
        }
        window.erase(0, window.size() - std::min(window.size(), longest_));
    };
    std::string literal;
    std::string escaped;
    std::string bare;
    const auto take = [&](std::string_view more, std::size_t spared) {
        std::string_view rest = escaped.append(more);
        strip_into(bare, rest, spared);
        escaped = std::string(rest);
        search(literal.append(more), literal_);
        search(bare, bare_);
    };
    CallbackSink parts([&](std::string_view more) { take(more, kLongestEscape); });
    copy_stream(bytes, parts);
    take("", 0);
    return found;
}

}  // namespace graft
