#pragma once

#include <string>
#include <string_view>

namespace graft {

/// An absolute http or https URL.
class Url {
public:
    static Url parse(std::string_view text);
    static bool is_http(std::string_view text);

    /// Resolves a reference, such as a Location header, against this URL.
    [[nodiscard]] Url resolve(std::string_view reference) const;
    /// Adds a parameter, keeping the query that is there.
    [[nodiscard]] Url with_query(std::string_view name, std::string_view value) const;

    /// The full text may hold secrets, so it is only for requests.
    [[nodiscard]] const std::string& str() const { return text_; }
    /// Omits the user, password, query and fragment, so it is safe to show and to store.
    [[nodiscard]] const std::string& redacted() const { return redacted_; }
    /// Scheme, host and port. Credentials never cross from one origin to another.
    [[nodiscard]] const std::string& origin() const { return origin_; }
    /// Escapes each part of the path exactly once, as S3 needs for a `+`.
    [[nodiscard]] Url with_escaped_path() const;
    /// The last part of the path, decoded.
    [[nodiscard]] std::string file_name() const;
    [[nodiscard]] bool is_secure() const { return origin_.starts_with("https:"); }
    [[nodiscard]] bool is_loopback() const;

private:
    Url(std::string_view base, std::string_view reference);

    std::string text_;
    std::string redacted_;
    std::string origin_;
    std::string host_;
};

/// Removes a URL's "user:password@", and an http URL's query, which may hold a signature.
std::string without_secrets(std::string_view url);

/// Removes the login and the query of every URL in a text, such as a shell script.
std::string without_secrets_in(std::string_view text);

}  // namespace graft
