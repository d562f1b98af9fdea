#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/error.hpp"
#include "support/http/url.hpp"
#include "support/stream.hpp"

namespace graft {

struct HttpRequest {
    std::string method = "GET";
    Url url;
    std::map<std::string, std::string> headers;
    /// The body is opened anew each time the request is sent.
    Opener body;
    /// A body of unknown size is sent in chunks.
    std::optional<std::uint64_t> body_size = 0;
    /// A secret body never follows a redirect to another origin.
    bool body_is_secret = false;
    bool follows_redirects = true;
};

/// Status and headers, with the body still to be read.
struct HttpResponse {
    /// The URL that answered, after any redirects.
    Url url;
    int status = 0;
    /// Names are in lower case. A repeated header's values are joined with commas.
    std::map<std::string, std::string> headers;
    /// The body must not outlive the client.
    SourcePtr body;

    [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
    [[nodiscard]] std::optional<std::string> header(const std::string& name) const;
    /// Throws if there is no Location header, or if it leads from https to http.
    [[nodiscard]] Url location() const;
    /// Returns the next page of a listing, from the Link header.
    [[nodiscard]] std::optional<Url> next_page() const;
    /// Returns the start of the body for an error message, or empty text if it cannot be read.
    [[nodiscard]] std::string body_excerpt() const;
};

/// The error for an unwanted status. This alone decides which statuses are worth a retry.
Error status_error(const HttpResponse& response, std::string_view detail = {},
                   std::string hint = {});

}  // namespace graft
