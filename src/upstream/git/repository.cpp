#include "upstream/git/repository.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "support/error.hpp"
#include "support/http/retry.hpp"
#include "support/http/url.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// git's rule: a colon before the first slash makes it a URL or `host:path`.
bool is_path(std::string_view url) {
    return !contains(cut(url, "/").before, ':');
}

/// git has one exit status for every failure, so its words are all there is to go by.
ErrorKind kind_of_failure(std::string_view complaint) {
    const auto says = [&](std::initializer_list<std::string_view> phrases) {
        return std::ranges::any_of(
            phrases, [&](std::string_view phrase) { return contains(complaint, phrase); });
    };
    if (says({"not our ref"})) {
        return ErrorKind::NotFound;
    }
    if (says({"does not support shallow", "unadvertised object"})) {
        return ErrorKind::BadInput;
    }
    const bool passing = says({"error: 5",
                               "error: 429",
                               "RPC failed",
                               "early EOF",
                               "unexpected disconnect",
                               "Connection reset",
                               "timed out",
                               "Failed to connect",
                               "Could not resolve host",
                               "Empty reply",
                               "Operation too slow",
                               "transfer closed",
                               "Recv failure",
                               "Send failure",
                               "hung up unexpectedly",
                               "bad line length",
                               "protocol error",
                               "expected flush",
                               "index-pack",
                               "unpack-objects",
                               "error: 408"});
    return passing ? ErrorKind::Transient : ErrorKind::Failed;
}

/// git does not always say why it could not write, and may have deleted a little since.
void throw_if_disk_was_full(const fs::path& directory) {
    constexpr std::uint64_t kFewFiles = 16;
    const FreeRoom room = free_room(directory);
    if (room.bytes < kMiB || room.files < kFewFiles) {
        throw_system_error("have git write to", directory.native(), ENOSPC);
    }
}

}  // namespace

GitUrl::GitUrl(std::string url, const fs::path& directory)
    : url_(is_path(url) ? fs::absolute(directory / url).lexically_normal().string()
                        : std::move(url)) {}

GitUrl GitUrl::submodule(std::string_view url) const {
    if (!url.starts_with("./") && !url.starts_with("../")) {
        GitUrl absolute(std::string(url), "/");
        if (absolute.is_local() && !is_local()) {
            throw Error::bad_input("{} names a path of this host, {}, as a submodule", redacted(),
                                   url)
                .with_hint("leave out 'submodules'");
        }
        return absolute;
    }
    std::string_view base = url_;
    consume_suffix(base, "/");
    char separator = '/';
    while (url.starts_with("./") || url.starts_with("../")) {
        if (const std::size_t last = base.find_last_of("/:");
            url.starts_with("../") && last != std::string_view::npos) {
            separator = base[last];
            base = base.substr(0, last);
        }
        url = cut(url, "/").after;
    }
    GitUrl related = *this;
    related.url_ = fmt::format("{}{}{}", base, separator, url);
    if (related.is_local() != is_local()) {
        throw Error::bad_input("a submodule's URL climbs out of {}", redacted());
    }
    return related;
}

std::string GitUrl::redacted() const {
    return without_secrets(url_);
}

bool GitUrl::is_local() const {
    return is_path(url_) || url_.starts_with("file:");
}

GitRepository::GitRepository(GitUrl origin, Workspace& workspace)
    : origin_(std::move(origin)),
      directory_(TempPath::directory(workspace.store().scratch())),
      reporter_(&workspace.reporter()) {
    run({"init", "--quiet", "--bare", "--template="});
    run({"config", "--", "remote.origin.url", origin_.str()});
    if (origin_.is_local()) {  // a clone would otherwise send every blob with each commit
        run({"config", "remote.origin.uploadpack",
             "git -c uploadpack.allowFilter=true upload-pack"});
    }
}

Command GitRepository::command(const Strings& arguments) const {
    Command command{.arguments = {"git", "--git-dir=" + path().string(), "-c", "gc.auto=0", "-c",
                                  "maintenance.auto=false", "-c", "core.hooksPath=/dev/null"}};
    append(command.arguments, arguments);
    return command;
}

CommandResult GitRepository::try_run(const Strings& arguments, std::string input) const {
    Command isolated = command(arguments);
    isolated.environment =
        Variables{{"PATH", environment_variable("PATH").value_or("/usr/bin:/bin")},
                  {"GIT_CONFIG_NOSYSTEM", "1"},
                  {"GIT_ATTR_NOSYSTEM", "1"}};
    isolated.input = std::move(input);
    return run_command(isolated);
}

std::string GitRepository::run(const Strings& arguments, std::string input) const {
    CommandResult result = try_run(arguments, std::move(input));
    if (result.status != 0) {
        throw_if_disk_was_full(path());
        throw Error::failed("git failed on {}: {}", origin_.redacted(), trim(result.err));
    }
    return std::move(result.out);
}

Command GitRepository::contact_command(const Strings& arguments) const {
    Command remote = command(arguments);
    Variables environment = host_git_environment();
    environment.try_emplace("GIT_HTTP_LOW_SPEED_LIMIT", "1");  // left to itself, git waits for ever
    environment.try_emplace("GIT_HTTP_LOW_SPEED_TIME",
                            std::to_string(stall_timeout().count() * kPatienceForWork));
    remote.environment = std::move(environment);
    return remote;
}

std::string GitRepository::contact(const Strings& arguments) const {
    const Command remote = contact_command(arguments);
    return with_retries(*reporter_, [&] {
        CommandResult result = run_command(remote);
        if (result.status != 0) {
            throw_if_disk_was_full(path());
            const std::string reason =
                replace_all(cut(trim(result.err), "\n\n").before, "\n", "; ");
            throw Error(
                kind_of_failure(result.err),
                fmt::format("git cannot read {}: {}", origin_.redacted(),
                            replace_all(reason, origin_.str(), origin_.redacted())),
                "check the URL and the ref, and that 'git ls-remote' works without a prompt");
        }
        return std::move(result.out);
    });
}

void GitRepository::fetch(Strings options, const Strings& refspecs) const {
    options.insert(options.begin(), {"fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
                                     "--update-shallow"});
    options.emplace_back("origin");
    append(options, refspecs);
    contact(options);
}

void GitRepository::fetch_all_refs(Strings options) const {
    // Under refs/tags, the tags would change the order of a pack.
    fetch(std::move(options), {"+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"});
}

void GitRepository::fetch_commit(const std::string& commit,
                                 const std::vector<Strings>& fetches) const {
    try {
        for (const Strings& options : fetches) {
            fetch(options, {commit + ":refs/wanted"});
        }
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::BadInput && !path_exists(path() / "shallow")) {
            // An old server, which gives out whole branches only. Were it still a promisor, git
            // would ask it for each missing object in a new process, without end.
            for (const char* key : {"remote.origin.promisor", "remote.origin.partialclonefilter"}) {
                std::ignore = try_run({"config", "--unset", key});  // it may not be set
            }
            fetch_all_refs({});
        } else if (error.kind() != ErrorKind::NotFound || !find_commit(commit).empty()) {
            throw;
        }
    }
    if (find_commit(commit) != commit) {
        throw Error::not_found("{} has no commit {}", origin_.redacted(), commit)
            .with_hint("check 'ref', and that the commit was pushed");
    }
}

std::string GitRepository::find_commit(const std::string& revision) const {
    return std::string(
        trim(try_run({"rev-parse", "--verify", "--quiet", revision + "^{commit}"}).out));
}

UnixTime GitRepository::commit_time(const std::string& commit) const {
    const std::string stamped = run({"rev-list", "-1", "--timestamp", commit});
    return static_cast<UnixTime>(parse_unsigned(cut(stamped, " ").before).value_or(0));
}

bool is_commit_id(std::string_view text) {
    constexpr std::size_t kLength = 40;
    return text.size() == kLength && is_lower_hex(text);
}

Variables host_git_environment() {
    Variables variables = host_environment();
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                             "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                             "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_LFS_SKIP_SMUDGE"}) {
        variables.erase(name);
    }
    variables["GIT_TERMINAL_PROMPT"] = "0";
    variables["LC_ALL"] = "C";
    return variables;
}

std::string resolve_git_ref(const GitUrl& url, const std::string& ref, Workspace& workspace) {
    std::string id = to_lower(ref);
    if (is_commit_id(id)) {
        return id;
    }
    const GitRepository repository(url, workspace);
    const std::string listing = repository.contact({"ls-remote", "--", "origin", ref, ref + "^{}"});
    std::map<std::string_view, std::string_view> ids;
    for (const std::string_view line : split_lines(listing)) {
        const Cut parts = cut(line, "\t");
        ids[parts.after] = parts.before;
    }
    for (const char* prefix : {"", "refs/", "refs/tags/", "refs/heads/"}) {  // git's own order
        for (const char* peeled : {"^{}", ""}) {
            if (const auto found = ids.find(prefix + ref + peeled); found != ids.end()) {
                return std::string(found->second);
            }
        }
    }
    if (id.size() >= 4 && is_lower_hex(id)) {  // a server cannot expand it, so get the commits
        repository.fetch_all_refs({"--filter=tree:0"});
        if (std::string commit = repository.find_commit(id); !commit.empty()) {
            return commit;
        }
    }
    throw Error::not_found("{} has no branch, tag or single commit '{}'", url.redacted(), ref)
        .with_hint("check 'ref'; 'git ls-remote' lists the branches and tags");
}

std::string default_branch(const GitUrl& url, Workspace& workspace) {
    const std::string listing =
        GitRepository(url, workspace).contact({"ls-remote", "--symref", "--", "origin", "HEAD"});
    std::string_view first = cut(listing, "\t").before;
    return consume_prefix(first, "ref: refs/heads/") ? std::string(first) : "";
}

bool is_ancestor(const GitUrl& url, const std::string& commit, UnixTime time,
                 const std::string& later, Workspace& workspace) {
    const GitRepository repository(url, workspace);
    repository.fetch({"--filter=tree:0", fmt::format("--shallow-since={} +0000", time - 1)},
                     {later + ":refs/wanted"});
    return contains(repository.run({"rev-list", "refs/wanted"}), commit);
}

}  // namespace graft
