#include "registry/remote/challenge.hpp"

#include <map>

#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string consume_value(std::string_view& text) {
    if (!consume_prefix(text, "\"")) {
        const Cut parts = cut(text, ",");
        text = parts.after;
        return std::string(trim(parts.before));
    }
    std::string value;
    while (!text.empty() && !consume_prefix(text, "\"")) {
        if (text.size() > 1) {
            consume_prefix(text, "\\");
        }
        value += text.front();
        text.remove_prefix(1);
    }
    return value;
}

}  // namespace

std::optional<Challenge> parse_challenge(std::string_view header) {
    std::map<std::string, std::map<std::string, std::string>> parameters_by_scheme;
    std::string scheme;
    while (!header.empty()) {
        const std::string word = to_lower(consume_word(header, "-_"));
        if (word.empty()) {
            header.remove_prefix(1);
            continue;
        }
        header = trim(header);
        if (consume_prefix(header, "=")) {
            header = trim(header);
            parameters_by_scheme[scheme][word] = consume_value(header);
        } else {
            scheme = word;
            parameters_by_scheme.try_emplace(scheme);
        }
    }
    if (parameters_by_scheme.contains("bearer")) {
        auto& bearer = parameters_by_scheme["bearer"];
        return Challenge{.scheme = Challenge::Scheme::Bearer,
                         .realm = bearer["realm"],
                         .service = bearer["service"],
                         .scope = bearer["scope"]};
    }
    return parameters_by_scheme.contains("basic") ? std::optional(Challenge{}) : std::nullopt;
}

}  // namespace graft
