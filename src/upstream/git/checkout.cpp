#include "upstream/git/checkout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/history.hpp"
#include "upstream/git/lfs.hpp"
#include "upstream/git/submodules.hpp"

namespace graft {
namespace {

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

std::vector<Strings> fetches_for(GitHistory history) {
    if (history == GitHistory::Full) {
        return {Strings()};
    }
    std::vector<Strings> fetches{{"--depth=1"}};  // with the commit's own blobs
    if (history == GitHistory::Blobless) {
        fetches.push_back({"--filter=blob:none", fmt::format("--depth={}", INT32_MAX)});
    }
    return fetches;
}

/// Checks out the top repository or one submodule.
class Checkout {
public:
    /// `named` is the URL by which the repository is known. A submodule's commit may come from a
    /// copy elsewhere, which must not show in the result.
    Checkout(CheckoutRequest request, GitUrl named, Workspace& workspace)
        : request_(std::move(request)),
          named_(std::move(named)),
          workspace_(&workspace),
          repository_(request_.url, workspace) {}

    UnixTime write_to(const fs::path& directory, std::size_t depth) {
        constexpr std::size_t kMaxDepth = 16;
        require_count_within(depth, kMaxDepth, "levels of submodules");
        repository_.fetch_commit(request_.commit, fetches_for(request_.history));
        write_files(directory);
        if (request_.submodules) {
            submodules_ = list_submodules(repository_, request_.commit);
        }
        if (request_.rules > BuildRules::First) {
            std::erase_if(submodules_, [](const Submodule& each) { return each.is_turned_off; });
        }
        if (request_.history != GitHistory::None) {
            fetch_tag();
            write_git_directory(directory / ".git");
        }
        for (const Submodule& submodule : submodules_) {
            in_context("submodule " + submodule.path,
                       [&] { write_submodule(submodule, directory, depth + 1); });
        }
        return repository_.commit_time(request_.commit);
    }

private:
    void write_files(const fs::path& directory) const {
        repository_.run({"read-tree", request_.commit});
        repository_.run({"-C", directory, "--work-tree=.", "checkout-index", "--all"});
        if (request_.accepts_lfs_pointers || request_.rules == BuildRules::First) {
            return;
        }
        // The index has their pointers, so git without git-lfs would call them modified.
        if (const auto filled = fill_lfs_files(repository_, directory, {"."}); !filled.empty()) {
            repository_.run({"-C", directory, "--work-tree=.", "update-index", "--assume-unchanged",
                             "-z", "--stdin"},
                            join(filled, std::string(1, '\0')) + '\0');
        }
    }

    void fetch_tag() {
        span_ = {.commits = {request_.commit}, .shallow = {request_.commit}};
        const std::optional<GitTag>& tag = request_.tag;
        if (!tag) {
            return;
        }
        if (!has_history(request_.history) && tag->commit != request_.commit) {
            repository_.fetch_commit(request_.commit, {Strings{"--filter=blob:none", "--depth=2"}});
            for (CommitHistory history(repository_, request_.commit);
                 !span_.is_certain && history.deepen();) {
                span_ = history.span_from(tag->commit);
            }
        }
        fetch_tags(repository_, {*tag});
    }

    /// In a partial clone, git knows that objects are missing on purpose, and fetches them itself.
    [[nodiscard]] bool is_partial() const {
        return request_.history == GitHistory::Blobless || span_.commits.size() > 1;
    }

    [[nodiscard]] std::string git_config() const {
        const bool blobless = request_.history == GitHistory::Blobless;
        std::string config = fmt::format(
            "[core]\n\trepositoryformatversion = {}\n\tfilemode = true\n\tbare = false\n",
            is_partial() ? 1 : 0);
        if (span_.commits.size() > 1) {  // finding renames would need the parents' blobs
            config += "[diff]\n\trenames = false\n";
        }
        // A blobless repository is of no use without its remote, wherever that is.
        const std::string url =
            blobless && named_.is_local() ? request_.url.redacted() : named_.recordable();
        if (!url.empty() || is_partial()) {
            config += "[remote \"origin\"]\n";
            if (!url.empty()) {
                config += fmt::format("\turl = {}\n", config_text(url));
                config += "\tfetch = +refs/heads/*:refs/remotes/origin/*\n";
            }
            config += is_partial() ? "\tpromisor = true\n" : "";
            config += blobless ? "\tpartialclonefilter = blob:none\n" : "";
        }
        for (const Submodule& submodule : submodules_) {
            config += fmt::format("[submodule {}]\n\tactive = true\n", config_text(submodule.name));
            if (const std::string own = named_.submodule(submodule.url).recordable();
                !own.empty()) {
                config += fmt::format("\turl = {}\n", config_text(own));
            }
        }
        return config;
    }

    /// The same objects in the same order give the same pack, as long as one thread writes it and
    /// nothing is reused from the packs that the server happened to send.
    void write_pack(const fs::path& directory) const {
        const std::string& commit = request_.commit;
        std::string objects = sorted_lines(
            repository_.run({"rev-list", "--objects", "--no-object-names", "--no-walk", commit}));
        if (has_history(request_.history)) {
            // Listing objects by name and in history's order lets git find good deltas.
            const char* filter =
                request_.history == GitHistory::Full ? "--no-filter" : "--filter=blob:none";
            objects = repository_.run({"rev-list", "--objects", filter, commit}) + objects;
        } else if (span_.commits.size() > 1) {
            // Even `git show --no-patch` compares a commit's trees with its parents'.
            objects +=
                sorted_lines(repository_.run({"rev-list", "--objects", "--no-object-names",
                                              "--no-walk", "--filter=blob:none", commit + "^@"}));
        }
        objects +=
            join(span_.commits, "\n") + "\n" + (request_.tag ? request_.tag->object + "\n" : "");
        const std::string id = repository_.run(
            {"-c", "pack.writeReverseIndex=false", "pack-objects", "--quiet", "--threads=1",
             "--compression=0", "--no-reuse-object",
             has_history(request_.history) ? "--window=10" : "--window=0", directory / "pack"},
            std::move(objects));
        if (is_partial()) {
            write_file(directory / fmt::format("pack-{}.promisor", trim(id)), "");
        }
    }

    void write_git_directory(const fs::path& directory) const {
        for (const char* name : {"objects/info", "objects/pack", "refs/heads", "refs/tags"}) {
            make_directories(directory / name);
        }
        write_file(directory / "HEAD", request_.commit + "\n");
        write_file(directory / "config", git_config());
        write_file(directory / "index", read_file(repository_.path() / "index"));
        if (request_.tag) {
            write_file(directory / "refs/tags" / request_.tag->name, request_.tag->object + "\n");
        }
        const auto boundary = has_history(request_.history)
                                  ? read_file_if_present(repository_.path() / "shallow")
                                  : join(span_.shallow, "\n");
        if (boundary) {
            write_file(directory / "shallow", sorted_lines(*boundary));
        }
        write_pack(directory / "objects/pack");
    }

    void write_submodule(const Submodule& submodule, const fs::path& directory,
                         std::size_t depth) const {
        // git has checked the path, and made the directory, unless a link is in the way.
        const fs::path target = fs::canonical(directory) / submodule.path;
        if (fs::weakly_canonical(target) != target) {
            throw Error::bad_input("its path leaves the checkout");
        }
        CheckoutRequest nested = request_;
        nested.url = source_of(submodule, request_.url);
        nested.commit = submodule.commit;
        nested.tag.reset();
        Checkout(std::move(nested), named_.submodule(submodule.url), *workspace_)
            .write_to(target, depth);
    }

    CheckoutRequest request_;
    GitUrl named_;
    Workspace* workspace_;
    GitRepository repository_;
    std::vector<Submodule> submodules_;
    /// The commits that a shallow `.git` holds.
    CommitSpan span_;
};

}  // namespace

UnixTime check_out(const CheckoutRequest& request, const fs::path& directory,
                   Workspace& workspace) {
    return Checkout(request, request.url, workspace).write_to(directory, 0);
}

UnixTime fetch_commit_time(const GitUrl& url, const std::string& commit, Workspace& workspace) {
    const GitRepository repository(url, workspace);
    repository.fetch_commit(commit, {Strings{"--depth=1", "--filter=tree:0"}});
    return repository.commit_time(commit);
}

}  // namespace graft
