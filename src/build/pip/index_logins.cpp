#include "build/pip/index_logins.hpp"

#include "runtime/secrets.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/encoding.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kEndsOfUrl = " \t\"'";

bool is_in_login(std::string_view before, std::string_view after) {
    const Cut scheme = cut_last(before, "://");
    const std::string ends = fmt::format("/{}", kEndsOfUrl);
    return scheme.found && scheme.after.find_first_of(ends) == std::string_view::npos &&
           after.find('@') < after.find_first_of(ends);
}

/// ':' and '%' stay, since a value may be a whole login, or may be escaped already as pip asks.
std::string escaped_for_login(std::string_view value) {
    return replace_all(replace_all(percent_encode(value), "%3A", ":"), "%25", "%");
}

/// Finds what may be a token in the paths of a text's URLs, as Cloudsmith and Anaconda put it
/// there.
Strings tokens_in_paths(std::string_view text) {
    constexpr std::size_t kShortestToken = 12;
    Strings tokens;
    for (const std::string& url : split_fields(without_secrets_in(text))) {
        for (std::string_view path = cut(cut(url, "://").after, "/").after; !path.empty();
             path.remove_prefix(std::min<std::size_t>(path.size(), 1))) {
            const std::string_view word = consume_word(path, "");
            if (word.size() >= kShortestToken &&
                (std::ranges::any_of(word, is_digit) || word != to_lower(word))) {
                tokens.emplace_back(word);
            }
        }
    }
    return tokens;
}

/// Drops the last part, with or without a slash after it: a project's name may look like a token.
std::string_view index_of_page(std::string_view page) {
    return cut_last(page.substr(0, page.size() - 1), "/").before;
}

}  // namespace

IndexLogins::IndexLogins(const Requirements& wanted, const std::vector<RequirementLine>& lines)
    : variables_(secret_variables(wanted.secrets)) {
    const std::string stated =
        join(concatenated(concatenated(Strings{wanted.index}, wanted.extra_indexes),
                          transformed(lines, &RequirementLine::text)),
             " ");
    stated_openly_ = without_secrets_in(stated);
    std::string all = expand(stated);
    for (const char* name : kHostIndexVariables) {
        all += " " + environment_variable(name).value_or("");
    }
    for (const auto& [name, value] : variables_) {
        masks_.add(value);
        masks_.add(escaped_for_login(value));
        if (contains(stated_openly_, "${" + name + "}")) {
            unfit_for_lock_.add(value);
        }
    }
    for (const UrlSecret& found : find_url_secrets(all)) {
        masks_.add(found.secret);
        if (found.secret.size() >= kShortestSecret) {
            unfit_for_lock_.add(found.secret);
        }
    }
    for (const std::string& token : unstated_tokens(all)) {
        masks_.add(token);
        unfit_for_lock_.add(token);
    }
    for (const std::string& word :
         split_fields(replace_all(replace_all(all, "\"", " "), "'", " "))) {
        const std::size_t start = std::min(word.find("http://"), word.find("https://"));
        if (start != std::string::npos && !contains(word, "${")) {
            urls_.push_back(Url::parse(word.substr(start)));
        }
    }
}

std::string IndexLogins::expand(std::string text) const {
    for (const auto& [name, value] : variables_) {
        const std::string reference = "${" + name + "}";
        std::string done;
        std::string_view rest = text;
        for (Cut next = cut(rest, reference); next.found; next = cut(rest, reference)) {
            done += next.before;
            rest = next.after;
            done += is_in_login(done, rest) ? escaped_for_login(value) : value;
        }
        text = done.append(rest);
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

Strings IndexLogins::unstated_tokens(std::string_view text) const {
    return filtered(tokens_in_paths(text),
                    [&](const std::string& token) { return !contains(stated_openly_, token); });
}

bool IndexLogins::has_login(std::string_view page) const {
    const std::string_view index = index_of_page(page);
    return without_secrets(page) != page || unfit_for_lock_.mask(index) != index ||
           !unstated_tokens(index).empty();
}

Secrets IndexLogins::masks_for(std::string_view page) const {
    Secrets masks = masks_;
    for (const std::string& token : unstated_tokens(index_of_page(page))) {
        masks.add(token);
    }
    return masks;
}

void IndexLogins::require_fit_for_lock(const Url& url) const {
    if (const std::string masked = unfit_for_lock_.mask(url.redacted()); masked != url.redacted()) {
        throw Error::bad_input("the lock and the image would hold a secret, in the path of {}",
                               masked)
            .with_hint(
                "give it as the URL's password, or use a 'run' step; if it is no secret, spell it out in the step's 'index'");
    }
}

}  // namespace graft
