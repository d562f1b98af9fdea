#include "recipe/starter/project_files.hpp"

#include <algorithm>
#include <set>

#include "layers/change/ignore_rules.hpp"
#include "layers/change/source_tree.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/process.hpp"
#include "support/text/glob.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The usual homes of credentials, Python's caches, and graft's own files.
constexpr std::string_view kNeverShipped =
    "**/.env **/.env.* **/.envrc **/.netrc **/.pypirc **/.aws **/.ssh **/__pycache__ "
    "graft.yaml graft-results history.json";

/// git is asked even where there is no repository yet, since only it reads .gitignore exactly.
std::set<std::string> ignored_by_git(const fs::path& directory) {
    if (!find_program("git")) {
        return {};
    }
    const TempPath empty = TempPath::directory(fs::temp_directory_path());
    const auto git = [&](const Strings& arguments) {
        return run_command(
            {.arguments = concatenated(Strings{"git"}, arguments), .directory = directory});
    };
    Strings arguments;
    // Status 1 means that the directory is in a repository, which does not ignore all of it.
    if (git({"check-ignore", "--quiet", "."}).status != 1) {
        git({"init", "--quiet", "--bare", empty.path()});
        arguments = {"--git-dir", empty.path(), "--work-tree", "."};
    }
    append(arguments,
           Strings{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"});
    const auto listed = git(arguments);
    if (listed.status != 0) {
        throw Error::failed("git cannot tell which files it ignores: {}", trim(listed.err));
    }
    std::set<std::string> paths;
    for (std::string_view path : split(listed.out, '\0')) {
        consume_suffix(path, "/");
        paths.emplace(path);
    }
    return paths;
}

class FileSorter {
public:
    FileSorter(const fs::path& top, bool is_checkout)
        : top_(top), is_checkout_(is_checkout), by_git_(ignored_by_git(top)) {
        files_.excluded = split_fields(kNeverShipped);
        if (!is_checkout) {
            files_.excluded.emplace_back("**/.git");
        }
        if (!is_checkout && path_exists(top / ".dockerignore")) {
            by_docker_ = IgnoreRules(read_text_file(top / ".dockerignore") + "\n!test\n!tests");
        }
        covered_ = PathPatterns(transformed(concatenated(files_.excluded, Strings{"**/.git"}),
                                            [](const std::string& glob) { return "/" + glob; }));
    }

    ProjectFiles sort() && {
        sort_children(ImagePath());
        return std::move(files_);
    }

private:
    void sort_children(const ImagePath& directory) {
        for (const std::string& name : list_directory(top_ / directory.relative())) {
            if (const ImagePath path = directory / name; !covered_.matches(path)) {
                sort_entry(path, name);
            }
        }
    }

    void sort_entry(const ImagePath& path, std::string_view name) {
        const std::string relative(path.relative());
        const fs::path file = top_ / relative;
        std::error_code unreadable;
        const bool is_directory = fs::is_directory(fs::symlink_status(file, unreadable));
        const bool is_ignored = by_git_.contains(relative);
        if (is_ignored || (by_docker_.ignores(path) && !by_docker_.may_spare_below(path)) ||
            (is_directory && fs::exists(file / "pyvenv.cfg", unreadable))) {
            if (!is_ignored || !is_checkout_) {  // a `git` step knows what git ignores
                files_.excluded.push_back(escape_glob(relative));
            }
        } else if (is_directory) {
            sort_children(path);
        } else if (name.ends_with(".py") || name == "pyproject.toml") {
            files_.last_edit = std::max(files_.last_edit, fs::last_write_time(file, unreadable));
        }
    }

    fs::path top_;
    bool is_checkout_;
    std::set<std::string> by_git_;
    IgnoreRules by_docker_;
    PathPatterns covered_;
    ProjectFiles files_;
};

}  // namespace

ProjectFiles ProjectFiles::of(const fs::path& directory, bool is_checkout) {
    return FileSorter(directory, is_checkout).sort();
}

}  // namespace graft
