#include "layers/change/upper_directory.hpp"

#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <algorithm>
#include <map>

#include "layers/change/source_tree.hpp"
#include "layers/content/host_contents.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// A layer spells a hole out, and whoever pulls it with Docker gets the zeros on their disk.
void require_no_vast_hole(const ImagePath& path, const struct stat& status) {
    constexpr std::int64_t kBlockSize = 512;
    constexpr auto kLargestHole = static_cast<std::int64_t>(16 * kGiB);
    if (const std::int64_t hole = status.st_size - status.st_blocks * kBlockSize;
        hole > kLargestHole) {
        throw Error::bad_input("a layer cannot hold {}: it has {} of holes", path.str(),
                               format_size(static_cast<std::uint64_t>(hole)))
            .with_hint(
                "remove it in the same step; 'useradd --no-log-init' leaves no such lastlog");
    }
}

class UpperReader {
public:
    UpperReader(const UpperDirectory& upper, const MergedView& lower)
        : upper_(&upper), lower_(&lower) {}

    SourceTree read() && {
        add_children({}, {}, true);
        contents_->hash_all();
        return std::move(members_);
    }

private:
    [[nodiscard]] fs::path host_path(const ImagePath& path) const {
        return upper_->path / path.relative();
    }

    void add_children(const ImagePath& directory, Owner owner, bool is_below_too) {
        for (const std::string& name : list_directory(host_path(directory))) {
            const ImagePath path = directory / name;
            if (name.starts_with(kWhiteoutPrefix)) {
                throw Error::bad_input("a layer cannot hold {}: its name would delete a file",
                                       path.str())
                    .with_hint("rename it in the container");
            }
            add(path, owner, is_below_too ? lower_->lstat(path) : std::nullopt);
        }
    }

    void add(const ImagePath& path, Owner parent_owner, const std::optional<Entry>& below) {
        struct stat status{};
        checked(lstat(host_path(path).c_str(), &status), "examine", path.str());
        const bool is_whiteout = S_ISCHR(status.st_mode) && status.st_rdev == 0;
        if (is_whiteout || S_ISSOCK(status.st_mode)) {
            if (below) {
                members_.push_back(
                    {.path = path.parent() / fmt::format("{}{}", kWhiteoutPrefix, path.name())});
            }
            return;
        }
        Entry entry = describe(path, status);
        entry.owner = owner_of(entry.owner, below, parent_owner);
        if (!entry.is_directory() && status.st_nlink > 1) {
            if (const auto [first, is_new] = inodes_.try_emplace(status.st_ino, path); !is_new) {
                entry.type = EntryType::HardLink;
                entry.size = 0;
                entry.link_target = first->second.relative();
            }
        }
        const std::size_t position = members_.size();
        require_no_vast_hole(path, status);
        members_.push_back(
            {.path = path,
             .entry = entry,
             .content = entry.size > 0 ? contents_->add(host_path(path), entry.size) : Content()});
        if (entry.opaque) {
            members_.push_back({.path = path / kOpaqueMarker});
        }
        if (entry.is_directory()) {
            add_children(path, entry.owner, below && below->is_directory());
        }
        const bool is_mount_point = std::ranges::any_of(
            upper_->mount_points,
            [&](const ImagePath& point) { return point == path || point.is_below(path); });
        const bool is_as_below = below && entry.is_directory() && below->is_directory() &&
                                 !entry.opaque &&
                                 std::tie(entry.mode, entry.owner, entry.xattrs) ==
                                     std::tie(below->mode, below->owner, below->xattrs);
        if (is_mount_point && (!below || is_as_below) && entry.size == 0 &&
            members_.size() == position + (entry.opaque ? 2 : 1)) {
            members_.truncate(position);
        }
    }

    [[nodiscard]] Entry describe(const ImagePath& path, const struct stat& status) const {
        const fs::path file = host_path(path);
        Entry entry{
            .type = entry_type_of(status.st_mode),
            .mode = status.st_mode & ALLPERMS,
            .owner = {.uid = status.st_uid, .gid = status.st_gid},
            .mtime = status.st_mtime,
            .size = S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0,
            .link_target = S_ISLNK(status.st_mode) ? fs::read_symlink(file).native() : "",
            .device_major = major(status.st_rdev),
            .device_minor = minor(status.st_rdev)};
        std::string buffer(XATTR_SIZE_MAX, '\0');
        const auto filled = [&](ssize_t size) {
            return buffer.substr(
                0, static_cast<std::size_t>(checked(size, "read the attributes of", path.str())));
        };
        const std::string names = filled(llistxattr(file.c_str(), buffer.data(), buffer.size()));
        for (const std::string_view name : split(names, '\0')) {
            if (name.empty()) {
                continue;
            }
            const std::string key(name);
            const std::string value =
                filled(lgetxattr(file.c_str(), key.c_str(), buffer.data(), buffer.size()));
            entry.opaque = entry.opaque || (key == upper_->format.opaque_xattr && value == "y");
            if (!key.starts_with("trusted.") && !key.starts_with("user.overlay.") &&
                key != "security.selinux") {
                entry.xattrs.emplace_back(key, value);
            }
        }
        std::ranges::sort(entry.xattrs);
        return entry;
    }

    [[nodiscard]] Owner owner_of(Owner on_disk, const std::optional<Entry>& below,
                                 Owner parent_owner) const {
        const TreeFormat& format = upper_->format;
        if (!below) {
            if (format.id_limit > 1) {
                return on_disk;
            }
            return upper_->user == Owner() ? parent_owner : upper_->user;
        }
        const auto restored = [&](std::uint32_t found, std::uint32_t original) {
            return found == format.storable(original) ? original : found;
        };
        return {.uid = restored(on_disk.uid, below->owner.uid),
                .gid = restored(on_disk.gid, below->owner.gid)};
    }

    const UpperDirectory* upper_;
    const MergedView* lower_;
    std::shared_ptr<HostContents> contents_ = std::make_shared<HostContents>();
    SourceTree members_;
    std::map<ino_t, ImagePath> inodes_;
};

}  // namespace

LayerMembers read_upper_directory(const UpperDirectory& upper, const MergedView& lower) {
    return [members = std::make_shared<const SourceTree>(UpperReader(upper, lower).read())](
               const MemberVisitor& visit) {
        for (const SourceFile& file : *members) {
            visit(file.path.relative(), file.entry, file.entry.size > 0 ? &file.content : nullptr);
        }
    };
}

}  // namespace graft
