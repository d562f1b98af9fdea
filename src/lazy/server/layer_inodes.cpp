#include "lazy/server/layer_inodes.hpp"

#include <sys/sysmacros.h>

#include <algorithm>

#include "layers/codec/limits.hpp"

namespace graft {
namespace {

bool is_device(const Entry& entry) {
    return entry.type == EntryType::CharacterDevice || entry.type == EntryType::BlockDevice;
}

/// An access control list is a version, and then entries of a tag, permissions and an id.
bool names_only_mapped_ids(std::string_view list, const TreeFormat& format) {
    constexpr std::size_t kVersionSize = 4;
    constexpr std::size_t kEntrySize = 8;
    for (ByteReader fields(list.substr(std::min(list.size(), kVersionSize)));
         fields.remaining() >= kEntrySize;) {
        fields.skip(kEntrySize - sizeof(std::uint32_t));
        if (const auto id = fields.little_endian<std::uint32_t>();
            id != UINT32_MAX && id >= format.id_limit) {
            return false;
        }
    }
    return true;
}

/// Whether Linux would let the unpacker set the attribute. An index that was shared may hold any,
/// even those that speak to overlayfs.
bool is_storable(const std::string& name, std::string_view value, mode_t mode,
                 const TreeFormat& format) {
    if (name.starts_with("user.")) {
        return (S_ISREG(mode) || S_ISDIR(mode)) && !name.starts_with("user.overlay.");
    }
    if (name.starts_with("system.posix_acl_")) {
        return !S_ISLNK(mode) && names_only_mapped_ids(value, format);
    }
    return name == "security.capability" || (name.starts_with("security.") && format.has_devices);
}

}  // namespace

LayerInodes::LayerInodes(std::unique_ptr<IndexedFiles> files, TreeFormat format)
    : files_(std::move(files)), format_(std::move(format)) {
    std::vector<NodeId> first_at_position;
    std::vector<bool> is_directory;
    files_->for_each_node([&](NodeId node, const Entry& entry, std::uint32_t position) {
        children_.push_back({.node = node, .parent = node});
        is_directory.push_back(entry.is_directory());
        for (std::size_t i = 0; entry.is_directory() && i < files_->child_count(node); ++i) {
            const auto child =
                std::ranges::lower_bound(children_, files_->child_at(node, i), {}, &Child::node);
            child->parent = node;
            if (is_directory[static_cast<std::size_t>(child - children_.begin())]) {
                ++extra_links_[node];
            }
        }
        if (entry.is_directory() || entry.type == EntryType::Whiteout || position >= kMaxFiles) {
            return;
        }
        first_at_position.resize(std::max<std::size_t>(first_at_position.size(), position + 1));
        if (NodeId& first = first_at_position[position]; first == 0) {  // no node is at offset 0
            first = node;
        } else if (files_->entry(first) == entry) {
            inodes_[node] = first;
            ++extra_links_[first];
        }
    });
}

NodeId LayerInodes::inode_of(NodeId node) const {
    const auto found = inodes_.find(node);
    return found == inodes_.end() ? node : found->second;
}

NodeId LayerInodes::parent_of(NodeId node) const {
    return std::ranges::lower_bound(children_, node, {}, &Child::node)->parent;
}

ImagePath LayerInodes::path_of(NodeId node) const {
    std::string path;
    for (; node != files_->root(); node = parent_of(node)) {
        path.insert(0, "/" + std::string(files_->name(node)));
    }
    return ImagePath().navigate(path);
}

struct stat LayerInodes::status_of(NodeId inode) const {
    constexpr std::uint64_t kBlock = 4096;
    const Entry entry = files_->entry(inode);
    const auto extra = extra_links_.find(inode);
    const EntryType type = is_device(entry) && !format_.has_devices ? EntryType::File : entry.type;
    std::uint64_t size = entry.type == EntryType::File ? entry.size : 0;
    if (type == EntryType::Symlink || type == EntryType::Directory) {
        size = type == EntryType::Symlink ? entry.link_target.size() : kBlock;
    }
    struct stat status{};
    status.st_mode =
        mode_bits_of(type) | (type == EntryType::Symlink ? ACCESSPERMS : entry.mode & ALLPERMS);
    status.st_nlink =
        (entry.is_directory() ? 2 : 1) + (extra == extra_links_.end() ? 0 : extra->second);
    status.st_uid = format_.storable(entry.owner.uid);
    status.st_gid = format_.storable(entry.owner.gid);
    status.st_rdev = is_device(entry) && type != EntryType::File
                         ? makedev(entry.device_major, entry.device_minor)
                         : 0;
    status.st_size = static_cast<off_t>(size);
    status.st_blksize = kBlock;
    status.st_blocks = type == EntryType::Symlink
                           ? 0
                           : static_cast<blkcnt_t>((size + kBlock - 1) / kBlock * (kBlock / 512));
    status.st_atim = status.st_mtim = status.st_ctim = {.tv_sec = entry.mtime};
    return status;
}

std::vector<std::pair<std::string, std::string>> LayerInodes::xattrs_of(NodeId inode) const {
    Entry entry = files_->entry(inode);
    const bool is_stand_in = is_device(entry) && !format_.has_devices;
    std::erase_if(entry.xattrs, [&](const auto& xattr) {
        return is_stand_in ||
               !is_storable(xattr.first, xattr.second, mode_bits_of(entry.type), format_);
    });
    if (entry.opaque) {
        entry.xattrs.emplace_back(format_.opaque_xattr, "y");
    }
    return std::move(entry.xattrs);
}

}  // namespace graft
