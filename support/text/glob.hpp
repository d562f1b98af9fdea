#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/types.hpp"

// Patterns over slash-separated paths: `*`, `?` and `[a-z]` stay within one name, `**` crosses
// directories, and a backslash escapes. Wildcards match a leading dot.
namespace graft {

bool has_wildcards(std::string_view pattern);
bool glob_matches(std::string_view pattern, std::string_view path);

/// Matches a name that is no path: `*` crosses a slash too, and every name matches itself.
bool name_matches(std::string_view pattern, std::string_view name);
/// Returns a pattern that matches only `text`.
std::string escape_glob(std::string_view text);

/// A tree for `expand_glob` to search. Its paths are spelled as in the pattern; "" is where a
/// relative pattern starts.
struct GlobTree {
    /// The names in a directory, following links; none for anything else.
    std::function<Strings(const std::string&)> list;
    /// Whether the path is a directory and not a link to one. `**` enters only those.
    std::function<bool(const std::string&)> is_real_directory;
};

/// The paths are sorted.
Strings expand_glob(std::string_view pattern, const GlobTree& tree);

}  // namespace graft
