#pragma once

#include <deque>
#include <set>

#include "resolve/lock.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git/repository.hpp"

namespace graft {

/// What one resolve has learnt of the world. Each thing is asked for once, so that two steps can
/// never see two versions of it; what a lock says is not asked for at all.
class Sources {
public:
    /// Relative paths start in `directory`.
    Sources(fs::path directory, Workspace& workspace, BuildRules rules = kCurrentRules)
        : directory_(std::move(directory)), workspace_(&workspace), rules_(rules) {}

    [[nodiscard]] Workspace& workspace() const { return *workspace_; }

    /// From now on, a URL whose server states no version is downloaded, and pinned by its content.
    void hash_unversioned() { hashes_unversioned_ = true; }
    [[nodiscard]] GitUrl git_url(const std::string& url) const { return {url, directory_}; }

    /// From now on, a URL or a ref that this lock lacks is an error.
    void follow(const Lock& lock);

    /// Gives the lock's entry for the step that is being pinned. It is null without a lock.
    [[nodiscard]] const LockedStep* locked_step() const { return locked_step_; }
    void begin_step(const LockedStep* locked) { locked_step_ = locked; }

    PinnedUrl pin(const Url& url);
    void remember(const PinnedUrl& pinned);
    /// Downloads the file now, unless a lock or the checksum gives its digest.
    Artifact pin_by_content(const Url& url, const std::optional<Digest>& checksum);

    /// Resolves a ref to a commit id. `url` is spelled as in the recipe.
    std::string commit(const std::string& url, const std::string& ref);

    /// The version tag for a `git` step's commit. Each such step must ask once, in order.
    std::optional<GitTag> tag(const GitStep& step, const std::string& commit);

    void add_tree(const std::string& input, const std::string& url, const std::string& commit);

    /// Checks an input's tree out, once. The tree's Git LFS files may be pointers.
    fs::path tree(std::string_view input);

    struct HostPath {
        fs::path directory;
        /// A path or a glob, which starts in `directory` unless it is absolute.
        std::string pattern;
    };
    /// Finds a step's `from`, and fetches the Git LFS files that it names in an input's tree.
    HostPath locate(const std::string& from);

private:
    fs::path directory_;
    Workspace* workspace_;
    BuildRules rules_;
    bool follows_lock_ = false;
    const LockedStep* locked_step_ = nullptr;
    bool hashes_unversioned_ = false;
    std::map<std::string, PinnedUrl> urls_;
    /// URLs are matched by order, since two that differ only in the query look alike in a lock.
    std::deque<LockedUrl> locked_urls_;
    std::deque<std::optional<GitTag>> locked_tags_;
    /// The `from`s that have been looked at in an input's tree.
    std::set<std::string> located_;
    std::map<std::pair<std::string, std::string>, std::string> commits_;
    std::map<std::string, std::pair<GitUrl, std::string>, std::less<>> trees_;
};

/// The error for a lock that was made for something else.
Error stale_lock(std::string_view difference);

}  // namespace graft
