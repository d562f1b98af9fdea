#pragma once

#include <string>
#include <vector>

#include "store/workspace.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/process.hpp"
#include "support/time.hpp"

namespace graft {

class GitUrl {
public:
    /// A relative path starts in `directory`.
    GitUrl(std::string url, const fs::path& directory);

    /// Resolves a submodule's URL, which may be relative to this one.
    [[nodiscard]] GitUrl submodule(std::string_view url) const;

    /// The full URL may hold credentials, so give it only to git.
    [[nodiscard]] const std::string& str() const { return url_; }
    [[nodiscard]] std::string redacted() const;
    [[nodiscard]] bool is_local() const;
    /// The form that an image may record: no credentials, and no path of this host.
    [[nodiscard]] std::string recordable() const { return is_local() ? "" : redacted(); }

private:
    std::string url_;
};

/// A throw-away bare repository with one remote, `origin`.
class GitRepository {
public:
    GitRepository(GitUrl origin, Workspace& workspace);

    [[nodiscard]] const GitUrl& origin() const { return origin_; }
    [[nodiscard]] const fs::path& path() const { return directory_.path(); }

    /// Runs git with none of the host's configuration, so that it cannot affect the result.
    /// Returns its output, or throws.
    std::string run(const Strings& arguments, std::string input = {}) const;
    [[nodiscard]] CommandResult try_run(const Strings& arguments, std::string input = {}) const;

    /// Runs git with the host's configuration, for its credentials, proxies and URL rewrites.
    /// Network failures are retried. `BadInput` means that the server cannot do what was asked.
    std::string contact(const Strings& arguments) const;
    /// `options` and `refspecs` are those of `git fetch`.
    void fetch(Strings options, const Strings& refspecs) const;
    void fetch_all_refs(Strings options) const;
    /// Each of `fetches` is the options for one `git fetch`. Throws if there is no such commit.
    void fetch_commit(const std::string& commit, const std::vector<Strings>& fetches) const;
    /// Returns the command that `contact` would run, for a caller that needs its streams.
    [[nodiscard]] Command contact_command(const Strings& arguments) const;

    [[nodiscard]] UnixTime commit_time(const std::string& commit) const;
    /// Returns the full id of a fetched commit, or "" if there is no such commit.
    [[nodiscard]] std::string find_commit(const std::string& revision) const;

private:
    [[nodiscard]] Command command(const Strings& arguments) const;

    GitUrl origin_;
    TempPath directory_;
    Reporter* reporter_;
};

/// A full commit id is forty hex digits in lower case.
bool is_commit_id(std::string_view text);

/// The host's environment, but with no prompts, and without the variables that would point git at
/// another repository, as they do inside a hook.
Variables host_git_environment();

/// Turns a branch, a tag, or a full or short commit id into a full id.
std::string resolve_git_ref(const GitUrl& url, const std::string& ref, Workspace& workspace);

/// Returns "" if the remote's HEAD is on no branch.
std::string default_branch(const GitUrl& url, Workspace& workspace);

/// Whether `later` descends from `commit`, whose commit time is `time`.
bool is_ancestor(const GitUrl& url, const std::string& commit, UnixTime time,
                 const std::string& later, Workspace& workspace);

}  // namespace graft
