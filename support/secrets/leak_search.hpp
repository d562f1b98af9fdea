#pragma once

#include <map>
#include <optional>

#include "support/secrets/masking.hpp"
#include "support/stream.hpp"

namespace graft {

/// Finds secrets in files: whole, wrapped anew, escaped, or in base64. A match stops a build, so a
/// part that is not secret by itself, such as a key's header, does not count.
class LeakSearch {
public:
    /// Looks for the secret and for its secret parts: a URL's password, a key without its header,
    /// or a token in a file of settings. `name` is the user's name for the secret.
    void add(const std::string& name, std::string_view secret);
    /// Looks for the logins of the http URLs in text that is no secret otherwise.
    void add_logins_in(const std::string& name, std::string_view text);
    /// Looks for a variable's value if it looks secret, and for the logins in it.
    void add_if_secret(const std::string& name, std::string_view value);

    [[nodiscard]] bool empty() const { return literal_.empty(); }
    /// Hides all that is looked for.
    [[nodiscard]] const Secrets& masks() const { return masks_; }
    /// Returns the name of a secret that the bytes hold, if any.
    [[nodiscard]] std::optional<std::string> find_in(Source& bytes) const;

private:
    /// The names of secrets, by what is looked for.
    using Needles = std::map<std::string, std::string>;

    void add_spellings(const std::string& name, std::string_view secret);

    Needles literal_;
    /// The bare needles match text that is stripped of escapes, quotes and white space.
    Needles bare_;
    std::size_t longest_ = 0;
    Secrets masks_;
};

}  // namespace graft
