#include "upstream/git_edits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace graft {
namespace {

/// With the host's configuration, which has the user's own list of files to ignore.
std::string status_of(const fs::path& checkout) {
    CommandResult result = run_command(
        {.arguments = {"git", "-C", checkout, "--no-optional-locks", "status", "--porcelain", "-z",
                       "--untracked-files=all", "--no-renames", "--ignore-submodules=none"},
         .environment = host_git_environment()});
    if (result.status != 0) {
        throw Error(ErrorKind::Failed, fmt::format("git cannot list the edits in {}: {}",
                                                   checkout.native(), trim(result.err)));
    }
    return std::move(result.out);
}

bool is_reached_directly(const fs::path& path) {
    std::error_code absent;
    return fs::canonical(path.parent_path(), absent) == path.parent_path();
}

}  // namespace

Digest GitEdits::digest() const {
    Sha256 hash;
    hash.write(digest_of(files).raw());
    for (const ImagePath& path : touched) {
        hash.write(path.str() + '\0');
    }
    return hash.finish();
}

void GitEdits::apply_to(SourceTree& tree) const {
    std::erase_if(tree, [&](const SourceFile& file) { return touched.contains(file.path); });
    tree.insert(tree.end(), files.begin(), files.end());
    // A directory whose files were all deleted would still be a package to Python.
    std::set<ImagePath> emptied;
    for (const ImagePath& path : touched) {
        for (ImagePath parent = path.parent(); !parent.is_root(); parent = parent.parent()) {
            emptied.insert(parent);
        }
    }
    for (const SourceFile& file : tree) {
        for (ImagePath parent = file.path.parent(); !file.entry.is_directory() && !parent.is_root();
             parent = parent.parent()) {
            emptied.erase(parent);
        }
    }
    std::erase_if(tree, [&](const SourceFile& file) {
        return file.entry.is_directory() && emptied.contains(file.path);
    });
}

GitEdits read_git_edits(const GitUrl& url, const HostFilter& filter, Reporter& reporter) {
    std::string_view directory = url.str();
    consume_prefix(directory, "file://");
    if (!url.is_local() || !path_exists(fs::path(directory) / ".git")) {
        return {};
    }
    const fs::path checkout = fs::canonical(directory);
    const std::string status = status_of(checkout);
    GitEdits edits;
    std::set<ImagePath> present;
    for (const std::string_view line : split(status, '\0')) {
        constexpr std::size_t kPathColumn = 3;
        if (line.size() <= kPathColumn) {
            continue;
        }
        const ImagePath path = ImagePath() / line.substr(kPathColumn);
        const fs::path host_path = checkout / path.relative();
        const fs::file_status found = is_reached_directly(host_path)
                                          ? fs::symlink_status(host_path)
                                          : fs::file_status(fs::file_type::not_found);
        if (fs::is_directory(found) && path_exists(host_path / ".git")) {
            reporter.warn(fmt::format("{} is a repository of its own, and its edits are left out",
                                      host_path.native()));
        } else if (!filter.skips(host_path) && !filter.skips_parent_of(checkout, path)) {
            edits.touched.insert(path);
            if (fs::exists(found) && !fs::is_directory(found)) {
                present.insert(path);
            }
        }
    }
    edits.files = read_host_paths(checkout, {present.begin(), present.end()});
    return edits;
}

}  // namespace graft
