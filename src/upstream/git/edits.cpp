#include "upstream/git/edits.hpp"

#include <fmt/core.h>

#include "layers/change/git_credentials.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/clone.hpp"

namespace graft {
namespace {

bool is_reached_directly(const fs::path& path) {
    std::error_code absent;
    return fs::canonical(path.parent_path(), absent) == path.parent_path();
}

class EditFinder {
public:
    EditFinder(fs::path top, const HostFilter& filter, bool with_submodules, Reporter& reporter)
        : top_(std::move(top)),
          filter_(&filter),
          with_submodules_(with_submodules),
          reporter_(&reporter) {}

    /// Compares the checkout at `prefix` with a commit. With none, all its files are new.
    void add(const LocalClone& clone, const ImagePath& prefix, const std::string& commit) {
        std::string paths = clone.run({"ls-files", "-z", "--others", "--exclude-standard"});
        const std::size_t end_of_untracked = paths.size();
        paths += commit.empty() ? clone.run({"ls-files", "-z"})
                                : clone.run({"diff", "--name-only", "-z", "--no-renames",
                                             "--ignore-submodules=none", commit, "--"});
        for (const std::string_view name : split(paths, '\0')) {
            const ImagePath path = prefix / name;
            if (name.empty() || is_left_out(path)) {
                continue;
            }
            const fs::path file = top_ / path.relative();
            const fs::file_status found = is_reached_directly(file)
                                              ? fs::symlink_status(file)
                                              : fs::file_status(fs::file_type::not_found);
            if (const auto inner =
                    fs::is_directory(found) ? LocalClone::at({file, "/"}) : std::nullopt;
                inner && inner->has_checkout()) {
                add_inner(*inner, path, name.ends_with('/'),
                          commit.empty()
                              ? ""
                              : clone.ask({"rev-parse", fmt::format("{}:{}", commit, name)}));
                continue;
            }
            touched_.insert(path);
            if (fs::exists(found) && !fs::is_directory(found)) {
                present_.insert(path);
                if (name.data() < &paths[end_of_untracked]) {
                    untracked_.emplace_back(path.relative());
                }
            }
        }
    }

    GitEdits finish() && {
        return {.touched = std::move(touched_),
                .files = read_host_paths(top_, {present_.begin(), present_.end()}, *filter_),
                .untracked = std::move(untracked_)};
    }

private:
    [[nodiscard]] bool is_left_out(const ImagePath& path) const {
        return filter_->exclusions.matches(path) || is_gits_own(path) ||
               filter_->skips(top_ / path.relative()) || filter_->skips_parent_of(top_, path);
    }

    void add_inner(const LocalClone& inner, const ImagePath& path, bool is_untracked,
                   const std::string& commit) {
        if (is_untracked) {
            reporter_->note("leaving out {}, a repository of its own that is no submodule",
                            inner.directory().native());
        } else if (with_submodules_) {
            add(inner, path, commit);
        }
    }

    fs::path top_;
    const HostFilter* filter_;
    bool with_submodules_;
    Reporter* reporter_;
    std::set<ImagePath> touched_;
    std::set<ImagePath> present_;
    Strings untracked_;
};

}  // namespace

Digest GitEdits::digest() const {
    Sha256 hash;
    hash.write(digest_of(files).raw());
    for (const ImagePath& path : touched) {
        hash.write(path.str() + '\0');
    }
    return hash.finish();
}

void GitEdits::apply_to(const ImagePath& directory, Owner owner, ChangeSet& changes) const {
    const MergedView& commit = changes.lower();
    const std::set<ImagePath> present = set_of(files, &SourceFile::path);
    for (const ImagePath& relative : touched) {
        const ImagePath path = directory / relative.relative();
        // A link of the commit may have become a directory, and must not be followed. A directory
        // that no file replaces is a submodule, which stays as the commit has it.
        if (commit.resolve_parent(path) != path ||
            (commit.is_real_directory(path) && !present.contains(relative))) {
            continue;
        }
        changes.remove(path);
        // A directory whose files were all deleted would still be a package to Python.
        for (ImagePath parent = path.parent(); !present.contains(relative) && parent != directory &&
                                               changes.view().list(parent).empty();
             parent = parent.parent()) {
            changes.remove(parent);
        }
    }
    merge_tree(files, directory, owner, changes);
}

GitEdits read_git_edits(const GitUrl& url, const HostFilter& filter, bool with_submodules,
                        Reporter& reporter) {
    const auto clone = LocalClone::at(url);
    if (!clone || !clone->has_checkout()) {
        return {};
    }
    EditFinder finder(clone->directory(), filter, with_submodules, reporter);
    finder.add(*clone, ImagePath(), "HEAD");
    return std::move(finder).finish();
}

}  // namespace graft
