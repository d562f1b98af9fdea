#pragma once

#include <optional>
#include <string>

namespace graft {

/// A login for one registry. Nothing here may reach a message or a log.
struct Credentials {
    std::string username;
    std::string password;
    /// An OAuth refresh token, to be traded for a bearer token.
    std::string identity_token;
    /// A bearer token to be sent as it is.
    std::string registry_token;

    /// The value of an Authorization header.
    [[nodiscard]] std::string basic() const;

    bool operator==(const Credentials&) const = default;
};

/// Looks where Docker does: `DOCKER_AUTH_CONFIG`, a credential helper, then config.json's `auths`.
std::optional<Credentials> find_credentials(const std::string& registry);

/// Stores a login as `docker login` would, keeping the rest of the file. Returns where it went.
std::string save_credentials(const std::string& registry, const Credentials& credentials);

/// Removes a login as `docker logout` would, if there is one.
void remove_credentials(const std::string& registry);

}  // namespace graft
