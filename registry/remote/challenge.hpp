#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graft {

/// A registry's demand for authentication.
struct Challenge {
    enum class Scheme : std::uint8_t { Basic, Bearer };

    Scheme scheme = Scheme::Basic;
    std::string realm;
    std::string service;
    /// Several scopes are separated by spaces.
    std::string scope;
};

/// Picks Bearer, or else Basic, from a WWW-Authenticate header that may hold several challenges.
std::optional<Challenge> parse_challenge(std::string_view header);

}  // namespace graft
