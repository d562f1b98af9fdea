#include "upstream/git_checkout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

struct Submodule {
    std::string name;
    std::string path;
    std::string commit;
    GitUrl url;
};

bool has_history(GitHistory history) {
    return history == GitHistory::Blobless || history == GitHistory::Full;
}

std::string sorted_lines(std::string_view text) {
    auto lines = split_lines(text);
    std::ranges::sort(lines);
    return join(lines, "\n") + "\n";
}

/// A quoted value or subsection in git's config syntax.
std::string config_text(std::string_view text) {
    const std::string escaped = replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"");
    return fmt::format("\"{}\"", replace_all(escaped, "\n", "\\n"));
}

/// Each of `fetches` is the options for one `git fetch`.
void fetch_commit(const GitRepository& repository, const std::string& commit,
                  const std::vector<GitRepository::Arguments>& fetches) {
    const auto fetch_directly = [&] {
        for (const GitRepository::Arguments& options : fetches) {
            repository.fetch(options, {commit + ":refs/wanted"});
        }
    };
    best_effort(fetch_directly, [&](const Error& error) {
        if (error.kind() == ErrorKind::BadInput && !path_exists(repository.path() / "shallow")) {
            repository.fetch_all_refs({});  // an old server, which gives out whole branches only
        } else if (error.kind() != ErrorKind::NotFound || !repository.find_commit(commit).empty()) {
            throw error;
        }
    });
    if (repository.find_commit(commit) != commit) {
        throw Error(ErrorKind::NotFound,
                    fmt::format("{} has no commit {}", repository.origin().redacted(), commit),
                    "check 'ref', and that the commit was pushed");
    }
}

std::vector<GitRepository::Arguments> fetches_for(GitHistory history) {
    if (history == GitHistory::Full) {
        return {GitRepository::Arguments()};
    }
    std::vector<GitRepository::Arguments> fetches{{"--depth=1"}};  // with the commit's own blobs
    if (history == GitHistory::Blobless) {
        fetches.push_back({"--filter=blob:none", fmt::format("--depth={}", INT32_MAX)});
    }
    return fetches;
}

std::vector<Submodule> list_submodules(const GitRepository& repository, const std::string& commit) {
    const std::string listing =
        repository.try_run({"config", "--null", "--list", "--blob", commit + ":.gitmodules"}).out;
    std::map<std::string, std::string_view> settings;
    std::map<std::string_view, std::string_view> names_by_path;
    for (const std::string_view setting : split(listing, '\0')) {
        auto [key, value, has_value] = cut(setting, "\n");
        settings[std::string(key)] = value;
        if (consume_prefix(key, "submodule.") && consume_suffix(key, ".path")) {
            names_by_path[value] = key;
        }
    }
    std::vector<Submodule> submodules;
    const std::string tree = repository.run({"ls-tree", "-r", "-z", commit});
    for (std::string_view line : split(tree, '\0')) {
        const Cut entry = consume_prefix(line, "160000 commit ") ? cut(line, "\t") : Cut{};
        if (!entry.found) {
            continue;
        }
        const std::string_view name = names_by_path[entry.after];
        const std::string_view url = settings[fmt::format("submodule.{}.url", name)];
        if (url.empty()) {
            throw Error(ErrorKind::BadInput,
                        fmt::format(".gitmodules has no URL for the submodule {}", entry.after),
                        "leave out 'submodules'");
        }
        submodules.push_back({.name = std::string(name),
                              .path = std::string(entry.after),
                              .commit = std::string(entry.before),
                              .url = repository.origin().submodule(url)});
    }
    return submodules;
}

std::string git_config(const CheckoutRequest& request, const std::vector<Submodule>& submodules) {
    const bool blobless = request.history == GitHistory::Blobless;
    std::string config =
        fmt::format("[core]\n\trepositoryformatversion = {}\n\tfilemode = true\n\tbare = false\n",
                    blobless ? 1 : 0);
    // A blobless repository is of no use without its remote, wherever that is.
    if (const auto url = blobless ? request.url.redacted() : request.url.recordable();
        !url.empty()) {
        config += fmt::format(
            "[remote \"origin\"]\n\turl = {}\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n{}",
            config_text(url),
            blobless ? "\tpromisor = true\n\tpartialclonefilter = blob:none\n" : "");
    }
    for (const Submodule& submodule : submodules) {
        config += fmt::format("[submodule {}]\n\tactive = true\n", config_text(submodule.name));
        if (const std::string url = submodule.url.recordable(); !url.empty()) {
            config += fmt::format("\turl = {}\n", config_text(url));
        }
    }
    return config;
}

/// The same objects in the same order give the same pack, as long as one thread writes it and
/// nothing is reused from the packs that the server happened to send.
void write_pack(const GitRepository& repository, const CheckoutRequest& request,
                const fs::path& directory) {
    const std::string& commit = request.commit;
    std::string objects = sorted_lines(
        repository.run({"rev-list", "--objects", "--no-object-names", "--no-walk", commit}));
    if (has_history(request.history)) {
        // With their names and in history's order, which is what finds good deltas.
        const char* filter =
            request.history == GitHistory::Full ? "--no-filter" : "--filter=blob:none";
        objects = repository.run({"rev-list", "--objects", filter, commit}) + objects;
    }
    const std::string id = repository.run(
        {"-c", "pack.writeReverseIndex=false", "pack-objects", "--quiet", "--threads=1",
         "--compression=0", "--no-reuse-object",
         has_history(request.history) ? "--window=10" : "--window=0", directory / "pack"},
        std::move(objects));
    if (request.history == GitHistory::Blobless) {
        write_file(directory / fmt::format("pack-{}.promisor", trim(id)), "");
    }
}

void write_git_directory(const GitRepository& repository, const CheckoutRequest& request,
                         const std::vector<Submodule>& submodules, const fs::path& directory) {
    for (const char* name : {"objects/info", "objects/pack", "refs/heads", "refs/tags"}) {
        make_directories(directory / name);
    }
    write_file(directory / "HEAD", request.commit + "\n");
    write_file(directory / "config", git_config(request, submodules));
    write_file(directory / "index", read_file(repository.path() / "index"));
    const auto boundary = has_history(request.history)
                              ? read_file_if_present(repository.path() / "shallow")
                              : request.commit;
    if (boundary) {
        write_file(directory / "shallow", sorted_lines(*boundary));
    }
    write_pack(repository, request, directory / "objects/pack");
}

UnixTime check_out_nested(const CheckoutRequest& request, const fs::path& directory,
                          std::size_t depth, Workspace& workspace) {
    constexpr std::size_t kMaxDepth = 16;
    require_count_within(depth, kMaxDepth, "levels of submodules");
    const GitRepository repository(request.url, workspace);
    fetch_commit(repository, request.commit, fetches_for(request.history));
    repository.run({"read-tree", request.commit});
    repository.run({"-C", directory, "--work-tree=.", "checkout-index", "--all"});

    const auto submodules =
        request.submodules ? list_submodules(repository, request.commit) : std::vector<Submodule>();
    if (request.history != GitHistory::None) {
        write_git_directory(repository, request, submodules, directory / ".git");
    }
    for (const Submodule& submodule : submodules) {
        in_context("submodule " + submodule.path, [&] {
            // git has checked the path, and made the directory, unless a link is in the way.
            const fs::path target = fs::canonical(directory) / submodule.path;
            if (fs::weakly_canonical(target) != target) {
                throw Error(ErrorKind::BadInput, "its path leaves the checkout");
            }
            check_out_nested({.url = submodule.url,
                              .commit = submodule.commit,
                              .history = request.history,
                              .submodules = true},
                             target, depth + 1, workspace);
        });
    }
    return repository.commit_time(request.commit);
}

}  // namespace

UnixTime check_out(const CheckoutRequest& request, const fs::path& directory,
                   Workspace& workspace) {
    return check_out_nested(request, directory, 0, workspace);
}

UnixTime fetch_commit_time(const GitUrl& url, const std::string& commit, Workspace& workspace) {
    const GitRepository repository(url, workspace);
    fetch_commit(repository, commit, {GitRepository::Arguments{"--depth=1", "--filter=tree:0"}});
    return repository.commit_time(commit);
}

}  // namespace graft
