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
    /// Opened anew each time the request is sent.
    Opener body;
    /// Nothing if it is not known yet: the body is then sent in chunks.
    std::optional<std::uint64_t> body_size = 0;
    /// Then it is never redirected to another origin.
    bool body_is_secret = false;
    bool follows_redirects = true;
};

/// Status and headers, with the body still to be read.
struct HttpResponse {
    /// Who answered, after any redirects.
    Url url;
    int status = 0;
    /// Names are in lower case. A repeated header's values are joined with commas.
    std::map<std::string, std::string> headers;
    /// Must not outlive the client.
    SourcePtr body;

    [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
    [[nodiscard]] std::optional<std::string> header(const std::string& name) const;
    /// Where the Location header leads. Throws if there is none, or it would give up encryption.
    [[nodiscard]] Url location() const;
    /// Where the Link header says that a listing goes on.
    [[nodiscard]] std::optional<Url> next_page() const;
    /// The start of the body, for an error message. Never fails.
    [[nodiscard]] std::string body_excerpt() const;
};

/// The error for an unwanted status. This alone decides which statuses are worth a retry.
Error status_error(const HttpResponse& response, std::string_view detail = {},
                   std::string hint = {});

}  // namespace graft
