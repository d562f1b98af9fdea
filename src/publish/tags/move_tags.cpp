#include "publish/tag_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace graft {
namespace {

std::vector<SourceCommit> commits_at(const std::string& tag, const RepositoryPtr& repository) {
    try {
        const auto manifest = repository->find_manifest({.tag = tag});
        return manifest ? labelled_commits(load_image(repository, *manifest).config)
                        : std::vector<SourceCommit>();
    } catch (const Error& error) {
        throw Error(ErrorKind::Failed,
                    fmt::format("cannot tell which commit the tag '{}' has: {}", tag, error.what()),
                    "try again, or move it all the same with --force");
    }
}

std::string_view without_git_suffix(std::string_view url) {
    consume_suffix(url, "/");
    consume_suffix(url, ".git");
    return url;
}

/// The checkout that `ours` would replace: the one at its path, or else one of its repository.
std::optional<SourceCommit> counterpart(const SourceCommit& ours,
                                        const std::vector<SourceCommit>& theirs) {
    auto found = std::ranges::find(theirs, ours.path, &SourceCommit::path);
    if (found == theirs.end() && !ours.url.empty()) {
        found = std::ranges::find(
            theirs, without_git_suffix(ours.url),
            [](const SourceCommit& each) { return without_git_suffix(each.url); });
    }
    return found == theirs.end() ? std::nullopt : std::optional(*found);
}

/// By commit time. A rebase gives many commits the same one, and then git has to be asked.
bool is_newer(const SourceCommit& theirs, const SourceCommit& ours,
              const std::map<std::string, GitUrl>& urls, Workspace& workspace) {
    if (theirs.time != ours.time || theirs.commit == ours.commit || !is_lower_hex(theirs.commit)) {
        return theirs.time > ours.time;
    }
    bool descends = false;
    if (urls.contains(ours.commit) || !ours.url.empty()) {
        const GitUrl url =
            urls.contains(ours.commit) ? urls.at(ours.commit) : GitUrl(ours.url, "/");
        best_effort(
            [&] { descends = is_ancestor(url, ours.commit, ours.time, theirs.commit, workspace); },
            [](const Error& /*their commit is gone*/) {});
    }
    return descends;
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

std::vector<std::string> permitted_tags(const PendingTags& tags, const Digest& digest,
                                        const std::map<std::string, GitUrl>& urls,
                                        const RepositoryPtr& repository, Workspace& workspace) {
    require_fixed_tags_free(tags.fixed, digest, *repository);
    const auto must_stay = [&](const std::string& tag) {
        const std::vector<SourceCommit> current = commits_at(tag, repository);
        return std::ranges::any_of(tags.commits, [&](const SourceCommit& ours) {
            const auto theirs = counterpart(ours, current);
            if (!theirs || !is_newer(*theirs, ours, urls, workspace)) {
                return false;
            }
            workspace.reporter().warn(fmt::format(
                "the tag '{}' stays: its image has a newer commit, {}, in {}; --force would move it",
                tag, theirs->commit.substr(0, 12), theirs->path));
            return true;
        });
    };
    std::vector<std::string> permitted = tags.fixed;
    std::ranges::copy_if(tags.floating, std::back_inserter(permitted), [&](const std::string& tag) {
        return tags.commits.empty() || !must_stay(tag);
    });
    return permitted;
}

void write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter) {
    repository.put_manifest(image.manifest, tag);
    reporter.note(fmt::format("tagged {}:{}", repository.name(), tag));
}

}  // namespace graft
