#include "checks/runner/mount_sources.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "recipe/shipped.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The copy gets an old time, to tell it from a file that the check writes.
void write_copy(const SourceFile& file, const fs::path& path, const std::optional<Owner>& owner) {
    if (file.entry.type == EntryType::Symlink) {
        fs::create_symlink(file.entry.link_target, path);
    } else {
        if (file.entry.is_directory()) {
            make_directories(path);
        } else {
            FileSink sink(path);
            copy_stream(*file.content.open(), sink);
        }
        fs::permissions(path, static_cast<fs::perms>(file.entry.mode));
    }
    const std::array<timespec, 2> times{{{.tv_sec = kNewFileTime}, {.tv_sec = kNewFileTime}}};
    checked(utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "set the time of",
            path.native());
    if (owner) {
        checked(lchown(path.c_str(), owner->uid, owner->gid), "set the owner of", path.native());
    }
}

void write_copies(const SourceTree& tree, bool is_single_file, const fs::path& path,
                  const std::optional<Owner>& owner) {
    make_directories(path.parent_path());
    const TempPath staged(path.parent_path());
    if (!is_single_file) {
        write_copy({.entry = Entry::directory({})}, staged.path(), owner);
    }
    for (const SourceFile& file : tree) {
        write_copy(file, is_single_file ? staged.path() : staged.path() / file.path.relative(),
                   owner);
    }
    staged.rename_to(path);
}

}  // namespace

MountSources::MountSources(std::vector<fs::path> own_paths, Workspace& workspace)
    : filter_{.skipped = std::move(own_paths)}, sources_(".", workspace) {
    filter_.skipped.push_back(workspace.store().home());
}

std::vector<Volume> MountSources::place(const std::vector<CheckMount>& mounts,
                                        const fs::path& directory,
                                        const std::optional<Owner>& owner) {
    std::vector<Volume> volumes;
    for (std::size_t number = 0; const CheckMount& mount : mounts) {
        in_context("the mount on " + mount.to.str(), [&] {
            std::optional<fs::path> source = directory / std::to_string(++number);
            if (mount.kind == CheckMount::Kind::Host) {
                source = locate(mount);
            } else if (!path_exists(*source)) {
                if (const auto files = read(mount)) {
                    write_copies(files->tree, files->is_single_file, *source, owner);
                }
            }
            if (source && path_exists(*source)) {
                volumes.push_back({.host = fs::absolute(*source),
                                   .target = mount.to,
                                   .read_only = mount.read_only});
            } else if (!mount.optional) {
                throw Error(ErrorKind::NotFound, "there is no " + join(mount.paths, " or "),
                            "'optional: true' would go on without it");
            }
        });
    }
    return volumes;
}

std::optional<Digest> MountSources::digest_of_copy(const CheckMount& mount) {
    const bool is_pinned =
        mount.kind == CheckMount::Kind::Host || mount.kind == CheckMount::Kind::Git;
    auto files = is_pinned ? std::nullopt : read(mount);
    if (!files) {
        return std::nullopt;
    }
    const PathPatterns differs_between_runners({"**/.git", "**/__pycache__"});
    files->tree.remove_if(
        [&](const SourceFile& file) { return differs_between_runners.matches(file.path); });
    return digest_of(files->tree);
}

std::optional<fs::path> MountSources::locate(const CheckMount& mount) {
    if (mount.kind != CheckMount::Kind::Git) {
        const auto found = std::ranges::find_if(
            mount.paths, [](const std::string& path) { return path_exists(path); });
        return found == mount.paths.end() ? std::nullopt : std::optional<fs::path>(*found);
    }
    if (!is_commit_id(mount.commit)) {
        throw Error::bad_input("'{}' is not a full commit id", mount.commit);
    }
    const std::scoped_lock lock(mutex_);
    sources_.add_tree(mount.commit, mount.repository, mount.commit);
    const std::string top = fmt::format("{}{}/", kInputTreePrefix, mount.commit);
    fs::path path = sources_.tree(mount.commit) / mount.paths.front();
    if (!path_exists(path)) {
        return std::nullopt;
    }
    sources_.locate(top + escape_glob(mount.paths.front()));  // throws if the path leaves the tree
    return path;
}

std::optional<MountSources::Files> MountSources::read(const CheckMount& mount) {
    if (mount.kind == CheckMount::Kind::Shipped) {
        const Content content = Content::of_bytes(std::string(shipped_file(mount.paths.front())));
        Files shipped{.is_single_file = true};
        shipped.tree.push_back({.entry = {.mode = kExecutableMode}, .content = content});
        return shipped;
    }
    const auto path = locate(mount);
    if (!path) {
        return std::nullopt;
    }
    return fs::is_directory(*path)
               ? Files{.tree = read_host_directory(*path, filter_)}
               : Files{.tree = read_host_file(*path, {}), .is_single_file = true};
}

}  // namespace graft
