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

    /// May hold secrets: for the wire only.
    [[nodiscard]] const std::string& str() const { return text_; }
    /// Without user, password, query and fragment: for messages and for what is stored.
    [[nodiscard]] const std::string& redacted() const { return redacted_; }
    /// Scheme, host and port. Credentials never cross from one origin to another.
    [[nodiscard]] const std::string& origin() const { return origin_; }
    /// With each part of the path escaped exactly once, as S3 needs for a `+`.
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

/// Removes "user:password@" from a URL of any scheme. Other text is returned as it is.
std::string without_userinfo(std::string_view url);

/// Also removes an http URL's query, which may hold a signature.
std::string without_secrets(std::string_view url);

/// The same for every URL in any text, such as a shell script.
std::string without_secrets_in(std::string_view text);

}  // namespace graft
