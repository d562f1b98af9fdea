#include "runtime/copy_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <map>

#include "support/error.hpp"
#include "support/os/atomic_file.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr int kNodeFlags = O_PATH | O_NOFOLLOW | O_CLOEXEC;

struct stat status_of(const Fd& node, const std::string& shown) {
    struct stat status{};
    checked(fstat(node.get(), &status), "examine", shown);
    return status;
}

using Inode = std::pair<dev_t, ino_t>;

Inode inode_of(const struct stat& status) {
    return {status.st_dev, status.st_ino};
}

bool is_device(const struct stat& status) {
    return S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode);
}

void overwrite(const Fd& source, const Fd& destination, const std::string& shown) {
    checked(access(path_of_descriptor(source).c_str(), R_OK), "read", shown);
    if (!S_ISREG(status_of(destination, shown).st_mode)) {
        throw Error::bad_input("{}: its destination is not a regular file", shown);
    }
    const InputFile input(path_of_descriptor(source));
    const Fd output = open_file(path_of_descriptor(destination), O_WRONLY | O_TRUNC);
    DescriptorSink sink(output.get(), shown);
    copy_stream(*input.open(), sink);
}

/// Works through descriptors alone, since a running container can swap any name for a link.
class Copier {
public:
    /// `top` is the directory that is copied into.
    Copier(const Fd& top, bool keep_owners) : top_(&top), keep_owners_(keep_owners) {}

    void copy(const Fd& source, const Fd& directory, const std::string& name,
              const std::string& shown) {
        throw_if_cancelled();
        const struct stat status = status_of(source, shown);
        if (S_ISSOCK(status.st_mode)) {
            return;
        }
        struct stat existing{};
        const bool exists =
            fstatat(directory.get(), name.c_str(), &existing, AT_SYMLINK_NOFOLLOW) == 0;
        if (exists && !S_ISLNK(existing.st_mode) &&
            S_ISDIR(existing.st_mode) != S_ISDIR(status.st_mode)) {
            throw Error::bad_input("{}: a directory and a file cannot replace each other", shown);
        }
        if (exists && inode_of(existing) == inode_of(status)) {
            return;  // a volume shows the same file on both sides
        }
        if (is_device(status) || (exists && is_device(existing))) {
            throw Error::bad_input("{}: a device is neither copied nor replaced", shown);
        }
        if (S_ISDIR(status.st_mode)) {
            merge(source, directory, name, shown, exists && S_ISDIR(existing.st_mode));
        } else {
            replace(source, directory, name, shown);
        }
    }

    void copy_contents(const Fd& source, const Fd& directory, const std::string& shown) {
        for (const std::string& name : list_directory(path_of_descriptor(source))) {
            const std::string child = fmt::format("{}/{}", shown, name);
            copy(Fd(checked(openat(source.get(), name.c_str(), kNodeFlags), "open", child)),
                 directory, name, child);
        }
    }

private:
    void merge(const Fd& source, const Fd& directory, const std::string& name,
               const std::string& shown, bool exists) {
        if (!exists) {
            unlinkat(directory.get(), name.c_str(), 0);  // a link may be in the way
            checked(mkdirat(directory.get(), name.c_str(), 0700), "copy", shown);
        }
        const Fd made(checked(openat(directory.get(), name.c_str(), kNodeFlags), "open", shown));
        below_top_ /= name;
        copy_contents(source, made, shown);
        below_top_ = below_top_.parent_path();
        if (!exists) {
            set_attributes(made, status_of(source, shown), shown);
        }
    }

    /// The old file stays until its replacement is whole.
    void replace(const Fd& source, const Fd& directory, const std::string& name,
                 const std::string& shown) {
        const struct stat status = status_of(source, shown);
        const TempPath staged(path_of_descriptor(directory));
        const char* path = staged.path().c_str();
        if (link_to_earlier_copy(status, path) &&
            renameat(AT_FDCWD, path, directory.get(), name.c_str()) == 0) {
            return;
        }
        unlink(path);
        if (S_ISLNK(status.st_mode)) {
            std::array<char, PATH_MAX + 1> target{};
            checked(readlinkat(source.get(), "", target.data(), PATH_MAX), "read", shown);
            checked(symlink(target.data(), path), "copy", shown);
        } else {
            checked(mknod(path, (status.st_mode & S_IFMT) | 0600, 0), "copy", shown);
        }
        const Fd made(checked(open(path, kNodeFlags), "open", shown));
        if (S_ISREG(status.st_mode)) {
            overwrite(source, made, shown);
        }
        set_attributes(made, status, shown);
        if (renameat(AT_FDCWD, path, directory.get(), name.c_str()) == 0) {
            if (S_ISREG(status.st_mode) && status.st_nlink > 1) {
                copies_[inode_of(status)] = {.name = below_top_ / name,
                                             .inode = inode_of(status_of(made, shown))};
            }
            return;
        }
        if (errno != EBUSY || !S_ISREG(status.st_mode)) {
            throw_system_error("replace", shown);
        }
        // A mounted file cannot be replaced, so it is overwritten.
        overwrite(source, Fd(openat(directory.get(), name.c_str(), kNodeFlags)), shown);
    }

    /// Makes `path` a hard link, if another name of the same file has been copied.
    [[nodiscard]] bool link_to_earlier_copy(const struct stat& source, const char* path) const {
        const auto found = copies_.find(inode_of(source));
        if (found == copies_.end()) {
            return false;
        }
        const auto& [name, inode] = found->second;
        const Fd earlier(openat(top_->get(), name.c_str(), kNodeFlags));
        return earlier && inode_of(status_of(earlier, name)) == inode &&
               linkat(AT_FDCWD, path_of_descriptor(earlier).c_str(), AT_FDCWD, path,
                      AT_SYMLINK_FOLLOW) == 0;
    }

    void set_attributes(const Fd& made, const struct stat& status, const std::string& shown) const {
        if (keep_owners_) {
            checked(fchownat(made.get(), "", status.st_uid, status.st_gid, AT_EMPTY_PATH),
                    "set the owner of", shown);
        }
        if (!S_ISLNK(status_of(made, shown).st_mode)) {
            const fs::path path = path_of_descriptor(made);
            // A set-id bit was meant for the old owner.
            checked(chmod(path.c_str(),
                          status.st_mode & (keep_owners_ ? ALLPERMS : ACCESSPERMS | S_ISVTX)),
                    "set the mode of", shown);
            const std::array times{status.st_atim, status.st_mtim};
            checked(utimensat(AT_FDCWD, path.c_str(), times.data(), 0), "set the time of", shown);
        }
    }

    /// Descriptors would run out, so a copy is found by its name and then known by its inode.
    struct Copy {
        fs::path name;
        Inode inode;
    };

    const Fd* top_;
    fs::path below_top_;
    bool keep_owners_;
    /// The copies of the files that have several names, by the inodes of their sources.
    std::map<Inode, Copy> copies_;
};

}  // namespace

void copy_files(const FileSpot& from, const FileSpot& to, const CopyFilesOptions& options) {
    const Fd source =
        from.root->open(from.path, options.follow_link ? O_PATH : O_PATH | O_NOFOLLOW);
    if (!source) {
        throw Error::not_found("there is no {}", from.path);
    }
    const ImagePath shown = ImagePath().navigate(from.path);
    if (const Fd directory = to.root->open(to.path, O_PATH | O_DIRECTORY)) {
        Copier copier(directory, options.keep_owners);
        if (from.path.ends_with("/.") || shown.is_root()) {
            copier.copy_contents(source, directory, shown.str());
        } else {
            copier.copy(source, directory, std::string(shown.name()), shown.str());
        }
        return;
    }
    if (const Fd link = to.root->open(to.path, O_PATH | O_NOFOLLOW);
        link && S_ISLNK(status_of(link, to.path).st_mode) &&
        S_ISREG(status_of(source, from.path).st_mode)) {
        if (const Fd target = to.root->open(to.path, O_PATH)) {
            overwrite(source, target, shown.str());
            return;
        }
    }
    const ImagePath destination = ImagePath().navigate(to.path);
    const Fd parent = to.root->open(destination.parent().str(), O_PATH | O_DIRECTORY);
    if (!parent || (to.path.ends_with('/') && !S_ISDIR(status_of(source, from.path).st_mode))) {
        throw Error::not_found("there is no directory {}",
                               (parent ? destination : destination.parent()).str())
            .with_hint("make it first");
    }
    Copier(parent, options.keep_owners)
        .copy(source, parent, std::string(destination.name()), shown.str());
}

}  // namespace graft
