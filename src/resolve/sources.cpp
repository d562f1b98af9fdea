#include "resolve/sources.hpp"

#include <fmt/core.h>

#include "layers/change/host_tree.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/checkout.hpp"
#include "upstream/git/lfs.hpp"
#include "upstream/github/api.hpp"

namespace graft {
namespace {

/// The repository may be anybody's, so its links must not bring this host's files into an image.
Strings matches_inside(const Sources::HostPath& path, const std::string& from) {
    const fs::path top = fs::canonical(path.directory);
    Strings matches;
    for (const fs::path& match : match_host_paths(path.directory, path.pattern)) {
        const fs::path inside = fs::weakly_canonical(match).lexically_relative(top);
        if (*inside.begin() == "..") {
            throw Error::bad_input("{} leads out of the input's tree", from);
        }
        matches.push_back(inside);
    }
    return matches;
}

}  // namespace

void Sources::follow(const Lock& lock) {
    follows_lock_ = true;
    std::vector<Pin> pins = lock.dockerfile ? lock.dockerfile->sources : std::vector<Pin>();
    for (const LockedStep& step : lock.steps) {
        append(pins, step.pins);
    }
    for (const Pin& pin : pins) {
        if (const auto* url = std::get_if<LockedUrl>(&pin)) {
            locked_urls_.push_back(*url);
        } else if (const auto* git = std::get_if<LockedCommit>(&pin)) {
            commits_[{git->url, git->ref}] = git->commit;
            locked_tags_.push_back(git->tag);
        }
    }
}

Artifact Sources::pin_by_content(const Url& url, const std::optional<Digest>& checksum) {
    if (follows_lock_) {
        return pin(url);
    }
    if (checksum) {
        return PinnedUrl{.url = url, .digest = checksum};
    }
    return find_or_fetch(pin(url), *workspace_);
}

PinnedUrl Sources::pin(const Url& url) {
    if (follows_lock_) {
        if (locked_urls_.empty() || locked_urls_.front().url != url.redacted()) {
            throw stale_lock(fmt::format("it does not pin {} here", url.redacted()));
        }
        const LockedUrl locked = locked_urls_.front();
        locked_urls_.pop_front();
        return {.url = url,
                .size = locked.size,
                .etag = locked.etag,
                .digest = locked.digest,
                .has_query = locked.has_query,
                .name = locked.name};
    }
    if (!urls_.contains(url.str())) {
        remember(pin_url(url, *workspace_));
    }
    PinnedUrl& pinned = urls_.at(url.str());
    if (hashes_unversioned_ && pinned.etag.empty() && !pinned.digest) {
        pinned.digest = download(pinned, *workspace_).digest;
    }
    return pinned;
}

void Sources::remember(const PinnedUrl& pinned) {
    if (const GitHubApi api(*workspace_); api.serves_artifact(pinned.url) && !api.has_token()) {
        workspace_->reporter().warn("downloading {} needs GITHUB_TOKEN or GH_TOKEN",
                                    pinned.url.redacted());
    }
    urls_.insert_or_assign(pinned.url.str(), pinned);
}

std::string Sources::commit(const std::string& url, const std::string& ref) {
    std::string& commit = commits_[{without_secrets(url), ref}];
    if (commit.empty() && follows_lock_) {
        throw stale_lock(fmt::format("it does not pin '{}' of {}", ref, without_secrets(url)));
    }
    if (commit.empty()) {
        commit = resolve_git_ref(git_url(url), ref, *workspace_);
    }
    return commit;
}

std::optional<GitTag> Sources::tag(const GitStep& step, const std::string& commit) {
    const bool is_wanted = step.tags && step.history != GitHistory::None;
    if (!follows_lock_) {
        return is_wanted ? nearest_version_tag(git_url(step.url), commit, step.ref, *workspace_)
                         : std::nullopt;
    }
    std::optional<GitTag> locked;
    if (!locked_tags_.empty()) {
        locked = locked_tags_.front();
        locked_tags_.pop_front();
    }
    return is_wanted ? locked : std::nullopt;
}

void Sources::add_tree(const std::string& input, const std::string& url,
                       const std::string& commit) {
    trees_.insert_or_assign(input, std::pair(git_url(url), commit));
}

fs::path Sources::tree(std::string_view input) {
    const auto found = trees_.find(input);
    if (found == trees_.end()) {
        throw Error::bad_input("there is no git input '{}'", input);
    }
    const auto& [url, commit] = found->second;
    fs::path directory = workspace_->store().scratch() / ("tree-" + commit);
    if (!path_exists(directory)) {
        const auto activity = workspace_->reporter().begin("fetch " + url.redacted(), 0);
        const TempPath staged = TempPath::directory(workspace_->store().scratch());
        check_out({.url = url,
                   .commit = commit,
                   .history = GitHistory::None,
                   .accepts_lfs_pointers = true},
                  staged.path(), *workspace_);
        staged.rename_to(directory);
    }
    return directory;
}

Sources::HostPath Sources::locate(const std::string& from) {
    std::string_view rest = from;
    if (!consume_prefix(rest, kInputTreePrefix)) {
        return {.directory = directory_, .pattern = from};
    }
    const Cut parts = cut(rest, "/");
    HostPath path{.directory = tree(parts.before),
                  .pattern = parts.after.empty() ? "." : std::string(parts.after)};
    const Strings matches = matches_inside(path, from);
    if (rules_ > BuildRules::First && !located_.contains(from)) {
        fill_lfs_files(GitRepository(trees_.find(parts.before)->second.first, *workspace_),
                       path.directory, matches);
        located_.insert(from);
    }
    return path;
}

Error stale_lock(std::string_view difference) {
    return Error::bad_input("the lock does not fit this recipe: {}", difference)
        .with_hint(
            "use the recipe that it was made from, or make a new lock with 'graft resolve -o'");
}

}  // namespace graft
