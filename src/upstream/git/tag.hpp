#pragma once

#include <optional>

#include "upstream/git/repository.hpp"

namespace graft {

struct GitTag {
    std::string name;
    /// An annotated tag's own object, or else the commit again.
    std::string object;
    std::string commit;

    bool operator==(const GitTag&) const = default;
};

/// Whether `name` is a version as setuptools_scm reads one: "v1.2", "1.2rc1" or "name-1.2".
bool is_version_tag(std::string_view name);

/// Returns `ref` if it is a version tag of the commit, or else the one `git describe` would name.
std::optional<GitTag> nearest_version_tag(const GitUrl& url, const std::string& commit,
                                          std::string_view ref, Workspace& workspace);

/// Creates the tags as given, even if they have moved since. Their commits must have been fetched.
void fetch_tags(const GitRepository& repository, const std::vector<GitTag>& tags);

}  // namespace graft
