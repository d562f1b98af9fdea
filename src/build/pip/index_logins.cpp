#include "build/pip/index_logins.hpp"

#include "runtime/secrets.hpp"
#include "support/secrets/secret_text.hpp"

namespace graft {

IndexLogins::IndexLogins(const Requirements& wanted, const std::vector<RequirementLine>& lines)
    : variables_(secret_variables(wanted.secrets)) {
    for (const auto& [name, value] : variables_) {
        masks_.add(value);
    }
    for (const std::string& text :
         concatenated(concatenated(Strings{wanted.index}, wanted.extra_indexes),
                      transformed(lines, &RequirementLine::text))) {
        add_urls_in(expand(text));
    }
    for (const char* name : kHostIndexVariables) {
        add_urls_in(environment_variable(name).value_or(""));
    }
}

std::string IndexLogins::expand(std::string text) const {
    for (const auto& [name, value] : variables_) {
        text = replace_all(text, "${" + name + "}", value);
    }
    return text;
}

Url IndexLogins::complete(const Url& url) const {
    if (const auto same = find_by(urls_, url.redacted(), &Url::redacted)) {
        return *same;
    }
    for (const Url& known : urls_) {
        const Cut login = cut_last(cut(cut(known.str(), "://").after, "/").before, "@");
        if (login.found && known.origin() == url.origin()) {
            const Cut parts = cut(url.str(), "://");
            return Url::parse(fmt::format("{}://{}@{}", parts.before, login.before, parts.after));
        }
    }
    return url;
}

void IndexLogins::add_urls_in(std::string_view text) {
    for (const UrlSecret& found : find_url_secrets(text)) {
        masks_.add(found.secret);
    }
    for (const std::string& word :
         split_fields(replace_all(replace_all(text, "\"", " "), "'", " "))) {
        const std::size_t start = std::min(word.find("http://"), word.find("https://"));
        if (start != std::string::npos && !contains(word, "${")) {
            urls_.push_back(Url::parse(word.substr(start)));
        }
    }
}

}  // namespace graft
