#include "upstream/git/tag.hpp"

#include <fmt/core.h>

#include "layers/python/version.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"
#include "upstream/git/history.hpp"

namespace graft {
namespace {

using TagsByName = std::map<std::string, GitTag, std::less<>>;

TagsByName list_version_tags(const GitRepository& repository) {
    const std::string listing = repository.contact({"ls-remote", "--tags", "--", "origin"});
    TagsByName tags;
    for (const std::string_view line : split_lines(listing)) {
        auto [id, name, is_tag] = cut(line, "\trefs/tags/");
        const bool is_peeled = consume_suffix(name, "^{}");  // it follows the tag's own line
        if (is_tag && is_version_tag(name)) {
            GitTag& tag = tags[std::string(name)];
            tag = {.name = std::string(name),
                   .object = is_peeled ? tag.object : std::string(id),
                   .commit = std::string(id)};
        }
    }
    return tags;
}

std::optional<GitTag> describe_commit(const GitRepository& repository, const CommitHistory& history,
                                      const TagsByName& tags) {
    constexpr std::size_t kCandidates = 10;  // as many as git considers
    std::map<std::string, std::vector<GitTag>> by_commit;
    for (const auto& [name, tag] : tags) {
        by_commit[tag.commit].push_back(tag);
    }
    std::vector<GitTag> candidates;
    for (const std::string& commit : history.order()) {
        if (candidates.size() < kCandidates && by_commit.contains(commit)) {
            append(candidates, by_commit[commit]);
        }
    }
    if (candidates.size() <= 1) {
        return candidates.empty() ? std::nullopt : std::optional(candidates.front());
    }
    fetch_tags(repository, candidates);
    const std::string ref =
        repository.run({"describe", "--all", "--match=*", "--abbrev=0", history.order().front()});
    return tags.at(std::string(trim(cut(ref, "tags/").after)));
}

}  // namespace

bool is_version_tag(std::string_view name) {
    if (!is_word(name, "._-+") || contains(name, "..")) {
        return false;
    }
    // A version after a prefix needs a dot, or "build-123" would be a version.
    for (Cut prefix = cut(name, "-"); prefix.found; prefix = cut(prefix.after, "-")) {
        if (contains(prefix.after, '.') && Version::parse(prefix.after)) {
            return true;
        }
    }
    return Version::parse(name).has_value();
}

std::optional<GitTag> nearest_version_tag(const GitUrl& url, const std::string& commit,
                                          std::string_view ref, Workspace& workspace) {
    const GitRepository repository(url, workspace);
    const TagsByName tags = list_version_tags(repository);
    consume_prefix(ref, "refs/");
    consume_prefix(ref, "tags/");
    if (const auto asked = tags.find(ref); asked != tags.end() && asked->second.commit == commit) {
        return asked->second;
    }
    std::optional<GitTag> nearest;
    for (CommitHistory history(repository, commit); !tags.empty() && history.deepen();) {
        nearest = describe_commit(repository, history, tags);
        if (nearest && history.span_from(nearest->commit).is_certain) {
            break;
        }
    }
    return nearest;
}

void fetch_tags(const GitRepository& repository, const std::vector<GitTag>& tags) {
    Strings objects;
    std::string updates;
    for (const GitTag& tag : tags) {
        if (tag.object != tag.commit) {
            objects.push_back(tag.object);
        }
        updates += fmt::format("update refs/tags/{} {}\n", tag.name, tag.object);
    }
    if (!objects.empty()) {
        in_context("fetching the tag " + tags.front().name, [&] { repository.fetch({}, objects); });
    }
    repository.run({"update-ref", "--stdin"}, updates);
}

}  // namespace graft
