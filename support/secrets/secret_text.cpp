#include "support/secrets/secret_text.hpp"

#include <array>

#include "support/json.hpp"
#include "support/stream.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string json_spelling(std::string_view text, bool ascii_only) {
    const std::string quoted = Json(text).dump(-1, ' ', ascii_only, Json::error_handler_t::replace);
    return quoted.substr(1, quoted.size() - 2);
}

/// Names are words with separators between them. A token has a long run with neither.
bool looks_random(std::string_view text) {
    constexpr std::size_t kShortestRun = 16;
    for (; !text.empty(); take_front(text, 1)) {
        const std::string_view run = consume_word(text, "");
        if (run.size() >= kShortestRun && std::ranges::any_of(run, is_digit)) {
            return true;
        }
    }
    return false;
}

bool has_token_prefix(std::string_view value) {
    constexpr std::size_t kShortestWithPrefix = 24;
    constexpr std::array kPrefixes{"hf_",         "ghp_",   "gho_",  "ghs_",
                                   "github_pat_", "glpat-", "dckr_", "pypi-"};
    return value.size() >= kShortestWithPrefix &&
           std::ranges::any_of(kPrefixes,
                               [&](const char* prefix) { return value.starts_with(prefix); }) &&
           is_word(value, "_-");
}

/// "Key" has many meanings, so the word before it decides, or else the value.
bool is_secret_key(std::string_view kind, std::string_view value) {
    return is_one_of(kind, {"access", "account", "api", "app", "auth", "client", "deploy",
                            "encryption", "license", "master", "private", "signing", "ssh"}) ||
           (!is_one_of(kind, {"cache", "gpg", "public"}) && looks_random(value));
}

bool has_secret_name(std::string_view name, std::string_view value) {
    const std::string lower = replace_all(to_lower(name), "-", "_");
    const auto words = split(lower, '_');
    if (is_one_of(words.back(), {"dir", "file", "helper", "id", "method", "mode", "name", "path",
                                 "process", "provider", "sock", "source", "type", "uri", "url"})) {
        return false;
    }
    return is_one_of(words.back(), {"pass", "pat", "auth", "sig", "signature"}) ||
           (words.back() == "key" &&
            is_secret_key(words.size() > 1 ? words[words.size() - 2] : "", value)) ||
           std::ranges::any_of(words, [](std::string_view word) {
               return word.ends_with("token") || word.ends_with("password") ||
                      is_one_of(word, {"secret", "passwd", "apikey", "credential", "credentials"});
           });
}

/// A switch or a count, as in ENABLE_PER_TOKEN_QUANT=1, is no secret whatever its name.
bool is_setting(std::string_view value) {
    return value.size() < kShortestSecret &&
           (is_one_of(to_lower(value), {"", "true", "false", "on", "off", "yes", "no"}) ||
            parse_number(value));
}

void add_secrets_of(std::string_view url, bool is_http, std::vector<UrlSecret>& found) {
    const auto add = [&](std::string_view secret, std::string_view login) {
        if (!secret.empty() && !secret.starts_with('$') && !secret.starts_with('{')) {
            found.push_back({.secret = secret, .login = login, .is_http = is_http});
        }
    };
    if (const Cut authority = cut_last(cut(url, "/").before, "@"); authority.found) {
        const Cut login = cut(authority.before, ":");
        if (!login.after.empty() && login.after != "x-oauth-basic") {
            add(login.after, authority.before);
        } else if (is_http && (looks_random(login.before) || has_token_prefix(login.before))) {
            add(login.before, login.before);
        }
    }
    for (const std::string_view parameter : split(cut(cut(url, "/").after, "?").after, '&')) {
        if (const Cut parts = cut(parameter, "="); looks_secret(parts.before, parts.after)) {
            add(parts.after, parts.after);
        }
    }
}

}  // namespace

bool looks_secret(std::string_view name, std::string_view value) {
    return has_token_prefix(value) || (!is_setting(value) && has_secret_name(name, value));
}

bool is_surely_secret(std::string_view name, std::string_view value) {
    return value.size() >= kShortestSecret && looks_secret(name, value);
}

std::vector<UrlSecret> find_url_secrets(std::string_view text) {
    std::vector<UrlSecret> found;
    for (Cut scheme = cut(text, "://"); scheme.found; scheme = cut(text, "://")) {
        text = scheme.after;
        add_secrets_of(take_front(text, text.find_first_of(" \t\r\n\"'")),
                       scheme.before.ends_with("http") || scheme.before.ends_with("https"), found);
    }
    return found;
}

std::string mask_url_secrets(std::string_view text) {
    std::string masked;
    for (const UrlSecret& found : find_url_secrets(text)) {
        masked.append(text.data(), found.secret.data()).append(kMask);
        text = {found.secret.end(), text.end()};
    }
    return masked.append(text);
}

Strings escaped_spellings(std::string_view secret) {
    return {std::string(secret), json_spelling(secret, false), json_spelling(secret, true),
            escape_markup(secret), percent_encode(secret)};
}

Strings base64_spellings(std::string_view secret) {
    Strings spellings;
    for (std::size_t offset = 0; offset < 3 && secret.size() >= kShortestSecret; ++offset) {
        // A character has six bits, so the first and last may hold a neighbour's and are left out.
        const std::size_t first = (8 * offset + 5) / 6;
        const std::size_t end = 8 * (offset + secret.size()) / 6;
        spellings.push_back(
            to_base64(std::string(offset, ' ').append(secret)).substr(first, end - first));
    }
    return spellings;
}

}  // namespace graft
