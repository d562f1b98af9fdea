#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "registry/reference.hpp"
#include "registry/remote/token.hpp"
#include "support/progress.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// `actions` is "pull", "pull,push" or the like.
std::string scope_for(const RepositoryName& name, std::string_view actions);

/// Authenticated requests to one registry. Safe to use from several threads.
class RegistrySession : NonMovable {
public:
    /// Without `credentials`, Docker's are looked up once the registry asks for some.
    RegistrySession(std::string registry, HttpClient& http, Reporter& reporter,
                    std::optional<Credentials> credentials = std::nullopt);

    /// Returns the URL for an absolute path. The first call finds the registry's scheme and login.
    Url url(const std::string& path);

    /// Sends a request, answering a challenge or renewing a token as needed. Credentials go to the
    /// registry's own origin only. Other failures are the caller's to retry.
    HttpResponse send(HttpRequest request, const Scopes& scopes);
    /// Like `send`, but throws unless the status is a success.
    HttpResponse expect(HttpRequest request, const Scopes& scopes);

    /// The error for a response that the caller did not want, in the registry's words.
    Error failure(const HttpResponse& response);

    /// Throws unless the registry accepts the credentials.
    void verify_login();

private:
    struct Grant {
        /// Scopes that the registry asked for, beyond the caller's.
        Scopes extra_scopes;
        std::optional<Token> token;
    };

    Url connect();
    void accept_challenge(const HttpResponse& response);
    std::optional<std::string> authorization(const Scopes& scopes);
    bool prepare_retry(const HttpResponse& response, const Scopes& scopes,
                       const std::optional<std::string>& refused);
    bool has_newer_login(const std::optional<std::string>& refused);
    bool reload_credentials();
    Token new_token(const Challenge& challenge, const Scopes& scopes);
    Secrets secrets();
    [[nodiscard]] Error refusal(const Error& cause) const;

    std::string registry_;
    HttpClient* http_;
    Reporter* reporter_;

    std::mutex mutex_;
    std::optional<Url> root_;
    std::optional<Challenge> challenge_;
    std::optional<Credentials> credentials_;
    bool credentials_given_ = credentials_.has_value();
    std::map<Scopes, Grant> grants_;
};

}  // namespace graft
