#pragma once

#include <map>
#include <optional>

#include "support/secrets/masking.hpp"
#include "support/stream.hpp"

namespace graft {

/// Finds secrets in files: whole, wrapped anew, escaped, or in base64. Where masking errs towards
/// hiding, this stops a build, so a part that others have too, such as a key's header, is no find.
class LeakSearch {
public:
    /// Also looks for what is the secret of it: a URL's password, a key without its header, a token
    /// in a file of settings. `name` is what the user calls it.
    void add(const std::string& name, std::string_view secret);
    /// Looks for the logins of the http URLs in text that is no secret otherwise.
    void add_logins_in(const std::string& name, std::string_view text);
    /// Looks for a variable's value if it looks secret, and for the logins in it.
    void add_if_secret(const std::string& name, std::string_view value);

    [[nodiscard]] bool empty() const { return literal_.empty(); }
    /// Hides all that is looked for.
    [[nodiscard]] const Secrets& masks() const { return masks_; }
    /// The name of a secret that the bytes hold.
    [[nodiscard]] std::optional<std::string> find_in(Source& bytes) const;

private:
    /// The names of secrets, by what is looked for.
    using Needles = std::map<std::string, std::string>;

    void add_spellings(const std::string& name, std::string_view secret);

    Needles literal_;
    /// For text from which escapes, quotes and white space have been taken.
    Needles bare_;
    std::size_t longest_ = 0;
    Secrets masks_;
};

}  // namespace graft
