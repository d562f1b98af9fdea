#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "registry/remote/challenge.hpp"
#include "registry/remote/credentials.hpp"
#include "support/http/client.hpp"

namespace graft {

/// A scope is like "repository:a/b:pull,push". Some servers read only the first, so push leads.
using Scopes = Strings;

struct Token {
    std::string value;
    /// A token is renewed half-way through its life, so that it cannot expire during a request.
    std::chrono::steady_clock::time_point renew_at;
    /// Replaces the identity token, if the server sent a new one.
    std::string refresh_token;
};

/// Asks the challenge's token server, anonymously if there are no credentials.
Token fetch_token(HttpClient& http, const Challenge& challenge, const Scopes& scopes,
                  const std::optional<Credentials>& credentials);

}  // namespace graft
