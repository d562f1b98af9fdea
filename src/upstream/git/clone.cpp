#include "upstream/git/clone.hpp"

#include <fmt/core.h>

#include "support/text/strings.hpp"

namespace graft {

std::optional<LocalClone> LocalClone::at(const GitUrl& url) {
    std::string_view path = url.str();
    consume_prefix(path, "file://");
    const fs::path directory(path);
    const bool is_top = path_exists(directory / ".git") ||
                        (path_exists(directory / "HEAD") && path_exists(directory / "objects"));
    return url.is_local() && is_top ? std::optional(LocalClone(fs::canonical(directory)))
                                    : std::nullopt;
}

CommandResult LocalClone::try_run(Strings arguments) const {
    arguments.insert(arguments.begin(), {"git", "-C", directory_, "--no-optional-locks"});
    return run_command({.arguments = std::move(arguments), .environment = host_git_environment()});
}

std::string LocalClone::run(const Strings& arguments) const {
    CommandResult result = try_run(arguments);
    if (result.status != 0) {
        throw Error::failed("git failed in {}: {}", directory_.native(), trim(result.err));
    }
    return std::move(result.out);
}

std::string LocalClone::ask(const Strings& arguments) const {
    const CommandResult result = try_run(arguments);
    return result.status == 0 ? std::string(cut(result.out, "\n").before) : "";
}

UnixTime LocalClone::commit_time(const std::string& commit) const {
    const std::string stamped =
        run({"--no-replace-objects", "rev-list", "-1", "--timestamp", commit});
    return static_cast<UnixTime>(parse_unsigned(cut(stamped, " ").before).value_or(0));
}

fs::path LocalClone::git_path(const std::string& name) const {
    return directory_ / ask({"rev-parse", "--git-common-dir"}) / name;
}

GitUrl LocalClone::upstream() const {
    const std::string branch = ask({"symbolic-ref", "--short", "HEAD"});
    const std::string remote = ask({"config", fmt::format("branch.{}.remote", branch)});
    const std::string url =
        ask({"config", fmt::format("remote.{}.url", remote.empty() ? "origin" : remote)});
    return {url.empty() ? directory_.native() : url, directory_};
}

}  // namespace graft
