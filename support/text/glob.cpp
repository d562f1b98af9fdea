#include "support/text/glob.hpp"

#include <fnmatch.h>

#include <set>
#include <span>

#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Names = std::span<const std::string_view>;

bool part_matches(std::string_view pattern, std::string_view name) {
    return fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

/// Follows all the ways to match at once, since trying them in turn takes exponential time.
bool names_match(Names pattern, Names path) {
    // The pattern's next name, and whether its `**` has begun in an earlier name of the path.
    using Position = std::pair<std::size_t, bool>;
    std::set<Position> reached{{0, false}};
    for (const std::string_view name : path) {
        std::set<Position> next;
        for (auto at = reached.begin(); at != reached.end() && at->first < pattern.size(); ++at) {
            const auto [index, has_begun] = *at;
            const auto [start, tail, crosses] = cut(pattern[index], "**");
            const std::string head(has_begun ? "" : start);
            if (part_matches(pattern[index].substr(has_begun ? start.size() : 0), name)) {
                next.emplace(index + 1, false);
            }
            if (crosses && head.empty() && tail.empty()) {
                reached.emplace(index + 1, false);  // "a/**/b" also matches "a/b"
            }
            if (crosses && part_matches(head + "*", name)) {
                next.emplace(index, true);
            }
        }
        reached = std::move(next);
    }
    return reached.contains({pattern.size(), false});
}

std::string child_path(const std::string& directory, std::string_view name) {
    const bool needs_slash = !directory.empty() && !directory.ends_with('/');
    return directory + (needs_slash ? "/" : "") + std::string(name);
}

void expand_recursively(const GlobTree& tree, const std::string& directory,
                        const std::string& relative, Names pattern, std::set<std::string>& found) {
    for (const std::string& name : tree.list(directory)) {
        const std::string path = child_path(directory, name);
        const std::string below = child_path(relative, name);
        if (names_match(pattern, split(below, '/'))) {
            found.insert(path);
        }
        if (tree.is_real_directory(path)) {
            expand_recursively(tree, path, below, pattern, found);
        }
    }
}

void expand_in(const GlobTree& tree, const std::string& directory, Names pattern,
               std::set<std::string>& found) {
    if (pattern.empty()) {
        found.insert(directory);
    } else if (contains(pattern.front(), "**")) {
        expand_recursively(tree, directory, "", pattern, found);
    } else if (pattern.size() > 1 && !has_wildcards(pattern.front())) {
        expand_in(tree, child_path(directory, pattern.front()), pattern.subspan(1), found);
    } else {
        for (const std::string& name : tree.list(directory)) {
            if (part_matches(pattern.front(), name)) {
                expand_in(tree, child_path(directory, name), pattern.subspan(1), found);
            }
        }
    }
}

std::vector<std::string_view> names_of(std::string_view path) {
    auto names = split(path, '/');
    std::erase_if(names, [](std::string_view name) { return name.empty() || name == "."; });
    return names;
}

}  // namespace

bool has_wildcards(std::string_view pattern) {
    return pattern.find_first_of("*?[") != std::string_view::npos;
}

bool glob_matches(std::string_view pattern, std::string_view path) {
    return names_match(names_of(pattern), names_of(path));
}

Strings expand_glob(std::string_view pattern, const GlobTree& tree) {
    require_size_within(pattern.size(), 4 * kKiB, "a glob");
    std::set<std::string> found;
    expand_in(tree, pattern.starts_with('/') ? "/" : "", names_of(pattern), found);
    return {found.begin(), found.end()};
}

bool name_matches(std::string_view pattern, std::string_view name) {
    const auto flat = [](std::string_view text) { return replace_all(text, "/", "\x01"); };
    return pattern == name || glob_matches(flat(pattern), flat(name));
}

std::string escape_glob(std::string_view text) {
    std::string pattern;
    for (const char c : text) {
        pattern.append(contains("*?[\\", c) ? "\\" : "") += c;
    }
    return pattern;
}

}  // namespace graft
