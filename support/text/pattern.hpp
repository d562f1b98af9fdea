#pragma once

#include <memory>
#include <optional>
#include <string>

namespace re2 {
class RE2;
}

namespace graft {

/// A regular expression in RE2's syntax, which takes linear time on any text.
class Pattern {
public:
    /// Throws if the expression is malformed.
    explicit Pattern(const std::string& text);

    /// Returns the first group of the last match, or the whole match if there is no group.
    [[nodiscard]] std::optional<std::string> last_match(std::string_view text) const;

    /// Replaces the first match, or all of them, by plain text.
    [[nodiscard]] std::string replace_first(std::string text, std::string_view by) const;
    [[nodiscard]] std::string replace_all(std::string text, std::string_view by) const;

    /// Returns an expression that matches only `text`.
    static std::string escape(std::string_view text);

private:
    std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace graft
