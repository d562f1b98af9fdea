#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft {

// How graft tells a secret that nobody has declared as one, and how a secret may be spelled.

/// Shorter text turns up by chance, so it is not searched for.
inline constexpr std::size_t kShortestSecret = 8;
/// What stands in a secret's place.
inline constexpr std::string_view kMask = "***";

/// Whether a variable holds a secret, going by a name such as HF_TOKEN or a value such as
/// "ghp_...".
bool looks_secret(std::string_view name, std::string_view value);
/// The same, where being wrong would stop a job. It passes over a short value, such as the "dummy"
/// that tests give as an API key.
bool is_surely_secret(std::string_view name, std::string_view value);

/// A password, a token in a user's place, or a signature in a query. Both views are of the text
/// that was searched.
struct UrlSecret {
    std::string_view secret;
    /// `USER:PASSWORD` for a password, or else the secret again.
    std::string_view login;
    bool is_http = false;
};

/// Those of every URL in any text, in order. A reference such as $TOKEN is none.
std::vector<UrlSecret> find_url_secrets(std::string_view text);
std::string mask_url_secrets(std::string_view text);

/// The secret as it is, and as JSON, XML and URLs escape it.
std::vector<std::string> escaped_spellings(std::string_view secret);
/// What base64 makes of it at each of the three offsets that it can have in longer text.
std::vector<std::string> base64_spellings(std::string_view secret);

}  // namespace graft
