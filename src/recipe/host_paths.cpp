#include "recipe/host_paths.hpp"

#include <fmt/core.h>

#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

std::string host_path(const Value& source, const std::string& text) {
    if (text.empty() || text.starts_with('/') || contains(text, "://")) {
        return text;
    }
    const std::string_view directory = source.directory();
    std::string_view raw = source.raw_text();
    consume_prefix(raw, "oci:");
    consume_prefix(raw, "docker-archive:");
    if (consume_prefix(raw, "${{")) {
        const std::string_view name = trim(cut(raw, "}}").before);
        if (source.scope().from_elsewhere.contains(name) ||
            (name.starts_with("matrix.") && !directory.empty())) {
            throw source
                .error(
                    "'{}' gives the relative path '{}', and is set by a recipe in another directory",
                    name, text)
                .with_hint(
                    "set it in the extending recipe, where paths start at that recipe's directory, or make it absolute");
        }
        return text;
    }
    if (has_wildcards(directory)) {
        throw source
            .error("the path '{}' starts at '{}', which would be read as a glob", text, directory)
            .with_hint("rename that directory, or make the path absolute");
    }
    return directory.empty() ? text : fmt::format("{}/{}", directory, text);
}

std::string host_path(const Value& value) {
    return host_path(value, value.nonempty_text());
}

Strings host_paths(const Value& list) {
    return transformed(list.items(), [](const Value& item) { return host_path(item); });
}

std::string git_source(const Value& value) {
    const std::string url = value.nonempty_text();
    return contains(cut(url, "/").before, ':') ? url : host_path(value, url);
}

std::string image_source(const Value& value) {
    std::string name = value.nonempty_text();
    const Cut parts = cut(name, ":");
    if (!parts.found || !is_one_of(parts.before, {"oci", "docker-archive"})) {
        return name;
    }
    return fmt::format("{}:{}", parts.before, host_path(value, std::string(parts.after)));
}

}  // namespace graft
