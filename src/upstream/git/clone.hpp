#pragma once

#include <optional>

#include "upstream/git/repository.hpp"

namespace graft {

/// A repository on this host, bare or not. graft only reads it, with the host's configuration.
class LocalClone {
public:
    /// Nothing unless the URL is the path of a repository's top.
    static std::optional<LocalClone> at(const GitUrl& url);

    [[nodiscard]] const fs::path& directory() const { return directory_; }
    [[nodiscard]] bool has_checkout() const { return path_exists(directory_ / ".git"); }

    /// Returns git's output, or throws.
    [[nodiscard]] std::string run(const GitRepository::Arguments& arguments) const;
    /// Its first line. Empty if git fails.
    [[nodiscard]] std::string ask(const GitRepository::Arguments& arguments) const;

    /// A path in its `.git`, such as "lfs/objects", which all its work trees share.
    [[nodiscard]] fs::path git_path(const std::string& name) const;
    /// Where it was cloned from, as git sees it for a submodule's relative URL: the current
    /// branch's remote, or else `origin`, or else the clone itself.
    [[nodiscard]] GitUrl upstream() const;

private:
    explicit LocalClone(fs::path directory) : directory_(std::move(directory)) {}
    [[nodiscard]] CommandResult try_run(GitRepository::Arguments arguments) const;

    fs::path directory_;
};

}  // namespace graft
