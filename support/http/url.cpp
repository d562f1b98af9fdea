#include "support/http/url.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include "support/error.hpp"
#include "support/handle.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
    char* text = nullptr;
    curl_url_get(url, part, &text, flags);
    const Handle<char, curl_free> owner(text);
    return text == nullptr ? "" : text;
}

std::string without_userinfo(std::string_view url) {
    const auto [scheme, rest, has_scheme] = cut(url, "://");
    const Cut authority = cut_last(cut(rest, "/").before, "@");
    if (!has_scheme || !authority.found) {
        return std::string(url);
    }
    return fmt::format("{}://{}", scheme, rest.substr(authority.before.size() + 1));
}

/// A login with an unescaped '/' has no clear end, so all that is before the last '@' is left out.
Error bad_url(std::string_view text) {
    const Cut scheme = cut(text, "://");
    const Cut login = cut_last(scheme.after, "@");
    if (!login.found) {
        return Error::bad_input("'{}' is not an http or https URL", cut(text, "?").before);
    }
    return Error::bad_input("'{}://{}' is not an http or https URL", scheme.before,
                            cut(login.after, "?").before)
        .with_hint("in a login, write '/' as %2F, '?' as %3F, '#' as %23 and '@' as %40");
}

}  // namespace

Url::Url(std::string_view base, std::string_view reference) {
    const Handle<CURLU, curl_url_cleanup> url(curl_url());
    const auto apply = [&](std::string_view text) {
        const std::string escaped = replace_all(text, " ", "%20");
        return curl_url_set(url.get(), CURLUPART_URL, escaped.c_str(), 0) == CURLUE_OK;
    };
    const bool parsed = (base.empty() || apply(base)) && apply(reference);
    if (!parsed || !is_http(part_of(url.get(), CURLUPART_URL))) {
        throw bad_url(reference);
    }
    curl_url_set(url.get(), CURLUPART_FRAGMENT, nullptr, 0);
    text_ = part_of(url.get(), CURLUPART_URL);
    redacted_ = without_userinfo(cut(text_, "?").before);
    host_ = to_lower(part_of(url.get(), CURLUPART_HOST));
    origin_ = fmt::format("{}://{}:{}", part_of(url.get(), CURLUPART_SCHEME), host_,
                          part_of(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

Url Url::parse(std::string_view text) {
    return {"", text};
}

bool Url::is_http(std::string_view text) {
    return text.starts_with("http://") || text.starts_with("https://");
}

Url Url::resolve(std::string_view reference) const {
    return {text_, reference};
}

Url Url::with_query(std::string_view name, std::string_view value) const {
    Url extended = *this;
    extended.text_ +=
        fmt::format("{}{}={}", contains(text_, '?') ? '&' : '?', name, percent_encode(value));
    return extended;
}

Url Url::with_escaped_path() const {
    const auto [address, query, has_query] = cut(text_, "?");
    const std::size_t path = address.find('/', address.find("://") + 3);
    std::string escaped(address.substr(0, path));
    for (const std::string_view segment : split(address.substr(path + 1), '/')) {
        escaped += "/" + percent_encode(percent_decode(segment));
    }
    return parse(escaped.append(has_query ? "?" : "").append(query));
}

std::string Url::file_name() const {
    return percent_decode(cut_last(redacted_, "/").after);
}

bool Url::is_loopback() const {
    in_addr address{};
    if (inet_pton(AF_INET, host_.c_str(), &address) == 1) {
        return host_.starts_with("127.");
    }
    return host_ == "localhost" || host_ == "[::1]";
}

std::string without_secrets(std::string_view url) {
    if (url.starts_with("ssh://")) {
        return std::string(url);  // its user is only a name
    }
    return without_userinfo(Url::is_http(url) ? cut(url, "?").before : url);
}

std::string without_secrets_in(std::string_view text) {
    std::string open;
    for (Cut scheme = cut(text, "://"); scheme.found; scheme = cut(text, "://")) {
        const std::string_view rest =
            scheme.after.substr(0, scheme.after.find_first_of(" \t\r\n\"'"));
        open.append(scheme.before)
            .append(without_userinfo("://" + std::string(cut(rest, "?").before)));
        text = scheme.after.substr(rest.size());
    }
    return open.append(text);
}

}  // namespace graft
