#include "runtime/user_rights.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::uint32_t kMayWrite = 2;
constexpr std::uint32_t kMaySearch = 1;

std::uint32_t owner_bits(const Entry& entry) {
    return entry.mode >> 6U & 7U;
}

}  // namespace

UserRights::UserRights(const MergedView& files, Account account)
    : files_(&files), account_(std::move(account)) {
    plan(files.root(), Entry::directory({}));
    constexpr std::size_t kMostMounts = 20'000;
    if (read_only_.size() > kMostMounts) {
        throw Error::failed(
            "with a single id, the image's owners are too mixed to give its user the right permissions")
            .with_hint("run as root, or with subordinate ids; 'graft doctor' says how to get them");
    }
}

void UserRights::apply_modes(const fs::path& root) const {
    for (const auto& [path, mode] : modes_) {
        checked(chmod((root / path.relative()).c_str(), mode), "set the mode of", path.str());
    }
}

std::vector<ImagePath> UserRights::read_only_paths(const std::vector<ImagePath>& mount_points,
                                                   const ImagePath& workdir) const {
    const auto resolve = [&](const ImagePath& path) { return files_->resolve(path); };
    const auto mounted = transformed(mount_points, resolve);

    // The runtime makes the missing directories, and they would belong to root.
    std::vector<ImagePath> paths = read_only_;
    std::vector<ImagePath> made = mounted;
    made.push_back(resolve(workdir));
    for (ImagePath path : made) {
        if (!path.is_root() && !files_->exists(path)) {
            while (!path.parent().is_root() && !files_->exists(path.parent())) {
                path = path.parent();
            }
            paths.push_back(path);
        }
    }
    std::erase_if(paths, [&](const ImagePath& path) {
        return std::ranges::any_of(mounted, [&](const ImagePath& target) {
            return path == target || path.is_below(target);
        });
    });
    for (const char* roots_own : {"/dev", "/etc/hostname", "/etc/hosts", "/etc/resolv.conf"}) {
        paths.push_back(resolve(ImagePath::parse(roots_own)));
    }
    return paths;
}

std::uint32_t UserRights::rights_on(const Entry& entry) const {
    if (entry.owner.uid == account_.owner.uid) {
        return owner_bits(entry);
    }
    const bool is_member =
        entry.owner.gid == account_.owner.gid || contains(account_.groups, entry.owner.gid);
    return entry.mode >> (is_member ? 3U : 0U) & 7U;
}

bool UserRights::plan(const MergedView::Found& found, const Entry& entry) {
    const std::uint32_t rights = rights_on(entry);
    const bool may_write = (rights & kMayWrite) != 0;
    bool is_sealed = !may_write && entry.owner.uid != account_.owner.uid && !found.path.is_root();
    std::vector<ImagePath> sealed;
    if (entry.is_directory() && (rights & kMaySearch) != 0) {
        throw_if_cancelled();
        for (const MergedView::Found& child : found.children()) {
            const Entry inner = child.entry();
            if (inner.type == EntryType::Symlink) {
                continue;
            }
            if (plan(child, inner)) {
                sealed.push_back(child.path);
            } else {
                is_sealed = false;
            }
        }
    }
    if (!is_sealed) {
        append(read_only_, sealed);
    }
    const std::uint32_t differences = rights ^ owner_bits(entry);
    if ((is_sealed ? differences & ~kMayWrite : differences) != 0) {
        modes_.emplace_back(found.path, (entry.mode & ~0700U) | rights << 6U);
    }
    return is_sealed;
}

}  // namespace graft
