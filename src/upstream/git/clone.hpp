#pragma once

#include <optional>

#include "upstream/git/repository.hpp"

namespace graft {

/// A repository on this host, bare or not. graft only reads it, with the host's configuration.
class LocalClone {
public:
    /// Returns nothing unless the URL is the path of a repository's top directory.
    static std::optional<LocalClone> at(const GitUrl& url);

    [[nodiscard]] const fs::path& directory() const { return directory_; }
    [[nodiscard]] bool has_checkout() const { return path_exists(directory_ / ".git"); }

    /// Returns git's output, or throws.
    [[nodiscard]] std::string run(const Strings& arguments) const;
    /// Returns the first line of git's output, or "" if git fails.
    [[nodiscard]] std::string ask(const Strings& arguments) const;

    [[nodiscard]] UnixTime commit_time(const std::string& commit) const;
    /// Locates a path in the `.git` that all work trees share, such as "lfs/objects".
    [[nodiscard]] fs::path git_path(const std::string& name) const;
    /// Returns git's base for relative submodule URLs: the branch's remote, `origin`, or the clone.
    [[nodiscard]] GitUrl upstream() const;

private:
    explicit LocalClone(fs::path directory) : directory_(std::move(directory)) {}
    [[nodiscard]] CommandResult try_run(Strings arguments) const;

    fs::path directory_;
};

}  // namespace graft
