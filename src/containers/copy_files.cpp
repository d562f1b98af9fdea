#include "containers/copy_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "support/cancel.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

constexpr int kNodeFlags = O_PATH | O_NOFOLLOW | O_CLOEXEC;

struct stat status_of(const Fd& node, const std::string& shown) {
    struct stat status{};
    checked(fstat(node.get(), &status), "examine", shown);
    return status;
}

/// Works through descriptors alone, since a running container can swap any name for a link.
class Copier {
public:
    explicit Copier(bool keep_owners) : keep_owners_(keep_owners) {}

    void copy(const Fd& source, const Fd& directory, const std::string& name,
              const std::string& shown) const {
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
            throw Error(ErrorKind::BadInput,
                        fmt::format("{}: a directory and a file cannot replace each other", shown));
        }
        if (exists && existing.st_dev == status.st_dev && existing.st_ino == status.st_ino) {
            return;  // a volume shows it on both sides
        }
        if (exists && !S_ISDIR(existing.st_mode) &&
            unlinkat(directory.get(), name.c_str(), 0) < 0 && errno != EBUSY) {
            throw_system_error("replace", shown);
        }
        const bool is_merged = exists && S_ISDIR(existing.st_mode);
        if (!is_merged) {
            create(source, status, directory, name, shown);
        }
        const Fd made(checked(openat(directory.get(), name.c_str(), kNodeFlags), "open", shown));
        if (S_ISDIR(status.st_mode)) {
            copy_contents(source, made, shown);
        }
        if (!is_merged) {
            set_attributes(made, status, shown);
        }
    }

    void copy_contents(const Fd& source, const Fd& directory, const std::string& shown) const {
        for (const std::string& name : list_directory(path_of_descriptor(source))) {
            const std::string child = fmt::format("{}/{}", shown, name);
            copy(Fd(checked(openat(source.get(), name.c_str(), kNodeFlags), "open", child)),
                 directory, name, child);
        }
    }

private:
    static void create(const Fd& source, const struct stat& status, const Fd& directory,
                       const std::string& name, const std::string& shown) {
        if (S_ISDIR(status.st_mode)) {
            checked(mkdirat(directory.get(), name.c_str(), 0700), "copy", shown);
        } else if (S_ISLNK(status.st_mode)) {
            std::array<char, PATH_MAX + 1> target{};
            checked(readlinkat(source.get(), "", target.data(), PATH_MAX), "read", shown);
            checked(symlinkat(target.data(), directory.get(), name.c_str()), "copy", shown);
        } else if (S_ISREG(status.st_mode)) {
            const Fd file(
                checked(openat(directory.get(), name.c_str(),
                               O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600),
                        "copy", shown));
            DescriptorSink sink(file.get(), shown);
            copy_stream(*InputFile(path_of_descriptor(source)).open(), sink);
        } else if (S_ISFIFO(status.st_mode)) {
            checked(mkfifoat(directory.get(), name.c_str(), 0600), "copy", shown);
        } else {
            throw Error(ErrorKind::BadInput,
                        fmt::format("{} is a device, which is not copied", shown));
        }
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

    bool keep_owners_;
};

ImagePath tidied(const std::string& path) {
    return ImagePath().navigate(path);
}

}  // namespace

void copy_files(const FileSpot& from, const FileSpot& to, const CopyFilesOptions& options) {
    const Fd source =
        from.root->open(from.path, options.follow_link ? O_PATH : O_PATH | O_NOFOLLOW);
    if (!source) {
        throw Error(ErrorKind::NotFound, fmt::format("there is no {}", from.path));
    }
    const Copier copier(options.keep_owners);
    const ImagePath shown = tidied(from.path);
    if (const Fd directory = to.root->open(to.path, O_PATH | O_DIRECTORY)) {
        if (from.path.ends_with("/.") || shown.is_root()) {
            copier.copy_contents(source, directory, shown.str());
        } else {
            copier.copy(source, directory, std::string(shown.name()), shown.str());
        }
        return;
    }
    const ImagePath destination = tidied(to.path);
    const Fd parent = to.root->open(destination.parent().str(), O_PATH | O_DIRECTORY);
    if (!parent || (to.path.ends_with('/') && !S_ISDIR(status_of(source, from.path).st_mode))) {
        throw Error(ErrorKind::NotFound,
                    fmt::format("there is no directory {}",
                                (parent ? destination : destination.parent()).str()),
                    "make it first");
    }
    copier.copy(source, parent, std::string(destination.name()), shown.str());
}

}  // namespace graft
