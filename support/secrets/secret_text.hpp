#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/types.hpp"

namespace graft {

// How graft tells a secret that nobody has declared as one, and how a secret may be spelled.

/// Shorter text turns up by chance, so it is not searched for.
inline constexpr std::size_t kShortestSecret = 8;
inline constexpr std::string_view kMask = "***";

/// Judges a variable by a name such as HF_TOKEN, or by a value such as "ghp_...".
bool looks_secret(std::string_view name, std::string_view value);
/// A stricter test for when a mistake would stop a job: a short value such as "dummy" is no secret.
bool is_surely_secret(std::string_view name, std::string_view value);

/// A URL's password, token or signature. Both views point into the text that was searched.
struct UrlSecret {
    std::string_view secret;
    /// `USER:PASSWORD` for a password, or else the secret again.
    std::string_view login;
    bool is_http = false;
};

/// Finds the secrets of every URL in a text, in order. A reference such as $TOKEN is no secret.
std::vector<UrlSecret> find_url_secrets(std::string_view text);
std::string mask_url_secrets(std::string_view text);

/// Returns the secret as it is, and as JSON, XML and URLs escape it.
Strings escaped_spellings(std::string_view secret);
/// Returns the secret's base64 at each of the three offsets that it can have in a longer text.
Strings base64_spellings(std::string_view secret);

}  // namespace graft
