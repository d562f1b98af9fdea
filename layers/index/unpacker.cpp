#include "layers/index/unpacker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include "support/error.hpp"
#include "support/os/file.hpp"

namespace graft {
namespace {

constexpr int kDirectoryFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

}  // namespace

Unpacker::Unpacker(const fs::path& root, TreeFormat format)
    : root_(open_file(root, kDirectoryFlags)), format_(std::move(format)) {}

void Unpacker::make_directory(const ImagePath& path) {
    checked(mkdirat(parent_of(path), std::string(path.name()).c_str(), 0700), "create", path.str());
}

void Unpacker::finish_directory(const ImagePath& path, const Entry& entry) {
    if (entry.opaque) {
        checked(lsetxattr(host_path(path).c_str(), format_.opaque_xattr.c_str(), "y", 1, 0),
                "mark as opaque", path.str());
    }
    set_attributes(path, entry);
}

void Unpacker::make_file(const ImagePath& path, const Entry& entry, Source& content) {
    const int parent = parent_of(path);
    const std::string name(path.name());
    if (!format_.has_devices &&
        (entry.type == EntryType::CharacterDevice || entry.type == EntryType::BlockDevice)) {
        // An empty file still hides what is below, and can be linked to.
        StringSource nothing("");
        make_file(path, {.mode = entry.mode, .owner = entry.owner, .mtime = entry.mtime}, nothing);
        return;
    }
    if (entry.type == EntryType::File) {
        const Fd file(
            checked(openat(parent, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                    "create", path.str()));
        SparseSink sink(file.get(), path.str());
        copy_stream(content, sink);
    } else if (entry.type == EntryType::Symlink) {
        checked(symlinkat(entry.link_target.c_str(), parent, name.c_str()), "create", path.str());
    } else {
        checked(mknodat(parent, name.c_str(), mode_bits_of(entry.type),
                        makedev(entry.device_major, entry.device_minor)),
                "create", path.str());
    }
    set_attributes(path, entry);
}

void Unpacker::make_hard_link(const ImagePath& path, const ImagePath& target) {
    checked(linkat(open_directory(target.parent()).get(), std::string(target.name()).c_str(),
                   parent_of(path), std::string(path.name()).c_str(), 0),
            "create", path.str());
}

void Unpacker::remove(const ImagePath& path) {
    remove_tree(host_path(path));
}

Fd Unpacker::open_directory(const ImagePath& path) const {
    Fd directory(checked(openat(root_.get(), ".", kDirectoryFlags), "open", path.str()));
    for (const std::string_view name : path.parts()) {
        directory = Fd(checked(openat(directory.get(), std::string(name).c_str(), kDirectoryFlags),
                               "open", path.str()));
    }
    return directory;
}

int Unpacker::parent_of(const ImagePath& path) {
    if (ImagePath parent = path.parent(); !open_fd_ || parent != open_path_) {
        open_fd_ = open_directory(parent);
        open_path_ = std::move(parent);
    }
    return open_fd_.get();
}

std::string Unpacker::host_path(const ImagePath& path) {
    return fmt::format("/proc/self/fd/{}/{}", parent_of(path), path.name());
}

void Unpacker::set_attributes(const ImagePath& path, const Entry& entry) {
    const int parent = parent_of(path);
    const std::string name(path.name());
    // The owner comes first, because changing it clears set-id bits and capabilities.
    checked(fchownat(parent, name.c_str(), format_.storable(entry.owner.uid),
                     format_.storable(entry.owner.gid), AT_SYMLINK_NOFOLLOW),
            "set the owner of", path.str());
    if (entry.type != EntryType::Symlink) {
        checked(fchmodat(parent, name.c_str(), entry.mode, 0), "set the mode of", path.str());
    }
    for (const auto& [key, value] : entry.xattrs) {
        // Like Docker, go on where the file system or the file's type has no use for it. Without
        // root, one that names an unmapped id is invalid.
        if (lsetxattr(host_path(path).c_str(), key.c_str(), value.data(), value.size(), 0) < 0 &&
            errno != ENOTSUP && errno != EPERM && (errno != EINVAL || format_.has_devices)) {
            throw_system_error("set an extended attribute of", path.str());
        }
    }
    const std::array<timespec, 2> times{{{.tv_sec = entry.mtime}, {.tv_sec = entry.mtime}}};
    checked(utimensat(parent, name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "set the time of",
            path.str());
}

}  // namespace graft
