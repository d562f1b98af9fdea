#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/time.hpp"

namespace graft {

/// The numbers are stored in layer indexes.
enum class EntryType : std::uint8_t {
    File,
    Directory,
    Symlink,
    HardLink,  ///< Only in a tar; elsewhere it is one more name for its target's entry.
    CharacterDevice,
    BlockDevice,
    Fifo,
    Whiteout,  ///< Deletes its path from the layers below.
};

/// Reads the type bits of a mode. A type that a layer cannot hold counts as a file.
constexpr EntryType entry_type_of(mode_t mode) {
    switch (mode & S_IFMT) {
        case S_IFDIR:
            return EntryType::Directory;
        case S_IFLNK:
            return EntryType::Symlink;
        case S_IFCHR:
            return EntryType::CharacterDevice;
        case S_IFBLK:
            return EntryType::BlockDevice;
        case S_IFIFO:
            return EntryType::Fifo;
        default:
            return EntryType::File;
    }
}

/// The type bits of an entry's mode on disk, where a whiteout is the character device 0:0.
constexpr mode_t mode_bits_of(EntryType type) {
    switch (type) {
        case EntryType::Directory:
            return S_IFDIR;
        case EntryType::Symlink:
            return S_IFLNK;
        case EntryType::CharacterDevice:
        case EntryType::Whiteout:
            return S_IFCHR;
        case EntryType::BlockDevice:
            return S_IFBLK;
        case EntryType::Fifo:
            return S_IFIFO;
        default:
            return S_IFREG;
    }
}

/// How a layer's tar spells a whiteout, and an opaque directory.
inline constexpr std::string_view kWhiteoutPrefix = ".wh.";
inline constexpr std::string_view kOpaqueMarker = ".wh..wh..opq";

/// 2000-01-01, the earliest time of a new file. Zip files, and so wheels built from an image's
/// sources, cannot hold a time before 1980.
inline constexpr UnixTime kNewFileTime = 946'684'800;

inline constexpr std::uint32_t kPlainMode = 0644;
inline constexpr std::uint32_t kExecutableMode = 0755;

struct Owner {
    std::uint32_t uid = 0;
    std::uint32_t gid = 0;

    auto operator<=>(const Owner&) const = default;
};

/// All that is known of a file but its name and its content.
struct Entry {
    EntryType type = EntryType::File;
    /// An opaque directory hides what the layers below have in it.
    bool opaque = false;
    /// Permissions, with the set-id and sticky bits.
    std::uint32_t mode = 0;
    Owner owner;
    UnixTime mtime = kNewFileTime;
    std::uint64_t size = 0;
    std::string link_target;
    std::uint32_t device_major = 0;
    std::uint32_t device_minor = 0;
    /// Extended attributes, sorted by name.
    std::vector<std::pair<std::string, std::string>> xattrs;

    static Entry directory(Owner owner) {
        return {.type = EntryType::Directory, .mode = kExecutableMode, .owner = owner};
    }
    static Entry symlink(std::string target, Owner owner) {
        return {.type = EntryType::Symlink,
                .mode = 0777,
                .owner = owner,
                .link_target = std::move(target)};
    }
    [[nodiscard]] bool is_directory() const { return type == EntryType::Directory; }

    auto operator<=>(const Entry&) const = default;
};

}  // namespace graft
