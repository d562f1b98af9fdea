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

/// Whether it is a version as setuptools_scm reads one: "v1.2", "1.2rc1" or "name-1.2".
bool is_version_tag(std::string_view name);

/// The version tag that `git describe --tags` would name for the commit. If `ref`, by which the
/// commit was asked for, is a version tag, it is that one.
std::optional<GitTag> nearest_version_tag(const GitUrl& url, const std::string& commit,
                                          std::string_view ref, Workspace& workspace);

/// Gives the repository the tags as they are described, even if they have moved since. It must have
/// their commits.
void fetch_tags(const GitRepository& repository, const std::vector<GitTag>& tags);

}  // namespace graft
