#include "support/http/message.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>

#include "support/text/strings.hpp"
#include "support/time.hpp"

namespace graft {
namespace {

ErrorKind kind_of(const HttpResponse& response) {
    const int status = response.status;
    if (status == 429 && !response.header("retry-after")) {
        return ErrorKind::Throttled;
    }
    if (status == 401 || status == 403) {
        return ErrorKind::Denied;
    }
    if (status == 404 || status == 410) {
        return ErrorKind::NotFound;
    }
    const bool server_fault = status >= 500 && status != 501 && status != 505;
    return server_fault || status == 408 || status == 429 || status == 499 ? ErrorKind::Transient
                                                                           : ErrorKind::Failed;
}

/// The header holds either seconds or a date.
std::chrono::seconds parse_retry_after(const std::string& text) {
    if (const auto seconds = parse_unsigned(text)) {
        return std::chrono::seconds(std::min<std::uint64_t>(*seconds, INT32_MAX));
    }
    return std::chrono::seconds(std::max<UnixTime>(0, curl_getdate(text.c_str(), nullptr) - now()));
}

}  // namespace

std::optional<std::string> HttpResponse::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::nullopt : std::optional(found->second);
}

Url HttpResponse::location() const {
    const auto reference = header("location");
    if (!reference) {
        throw status_error(*this, "it has no Location header");
    }
    Url next = url.resolve(*reference);
    if (url.is_secure() && !next.is_secure()) {
        throw status_error(*this,
                           fmt::format("it leads to {}, which is not encrypted", next.redacted()));
    }
    return next;
}

std::optional<Url> HttpResponse::next_page() const {
    const std::string links = header("link").value_or("");
    for (const std::string_view link : split(links, '<')) {
        const Cut parts = cut(link, ">");
        if (contains(replace_all(parts.after, "\"", ""), "rel=next")) {
            return url.resolve(parts.before);
        }
    }
    return std::nullopt;
}

std::string HttpResponse::body_excerpt() const {
    std::string text(4 * kKiB, '\0');
    try {
        text.resize(read_fully(*body, text));
    } catch (const Error&) {
        return {};
    }
    return text;
}

Error status_error(const HttpResponse& response, std::string_view detail, std::string hint) {
    Error error(kind_of(response),
                fmt::format("{} answered {}{}{}", response.url.redacted(), response.status,
                            detail.empty() ? "" : ": ", detail),
                std::move(hint));
    if (const auto delay = response.header("retry-after")) {
        error.set_retry_after(parse_retry_after(*delay));
    }
    return error;
}

}  // namespace graft
