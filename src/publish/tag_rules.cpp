#include "publish/tag_rules.hpp"

#include <fmt/core.h>

namespace graft {
namespace {

/// What the tag names now may be anything; then it has no commits to protect.
std::vector<SourceCommit> commits_at(const std::string& tag, const RepositoryPtr& repository,
                                     const Platform& platform) {
    try {
        const auto manifest = repository->find_manifest({.tag = tag});
        return manifest ? labelled_commits(load_image(repository, *manifest, platform).config)
                        : std::vector<SourceCommit>();
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::BadInput && error.kind() != ErrorKind::NotFound) {
            throw;
        }
        return {};
    }
}

/// The commit of `theirs` that is newer than its counterpart in `ours`, if there is one.
std::optional<SourceCommit> newer_commit(const std::vector<SourceCommit>& theirs,
                                         const std::vector<SourceCommit>& ours) {
    for (const SourceCommit& current : theirs) {
        for (const SourceCommit& proposed : ours) {
            if (current.path == proposed.path && current.url == proposed.url &&
                current.time > proposed.time) {
                return current;
            }
        }
    }
    return std::nullopt;
}

}  // namespace

void require_fixed_tags_free(const std::vector<std::string>& tags, const Digest& digest,
                             Repository& repository) {
    for (const std::string& tag : tags) {
        if (const auto current = repository.resolve_tag(tag); current && *current != digest) {
            throw Error(ErrorKind::Failed,
                        fmt::format("the fixed tag {}:{} already names {}, and this image is {}",
                                    repository.name(), tag, current->str(), digest.str()),
                        "choose another tag, or move it all the same with --force");
        }
    }
}

std::vector<std::string> movable_floating_tags(const std::vector<std::string>& tags,
                                               const BuiltImage& built,
                                               const RepositoryPtr& repository,
                                               Reporter& reporter) {
    if (built.commits.empty()) {
        return tags;
    }
    std::vector<std::string> movable;
    for (const std::string& tag : tags) {
        const auto current = commits_at(tag, repository, built.image.config.platform());
        if (const auto newer = newer_commit(current, built.commits)) {
            reporter.warn(fmt::format(
                "the tag '{}' stays: its image has a newer commit, {}, in {}; --force would move it",
                tag, newer->commit.substr(0, 12), newer->path));
        } else {
            movable.push_back(tag);
        }
    }
    return movable;
}

}  // namespace graft
