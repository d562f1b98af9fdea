#pragma once

#include <sys/stat.h>

#include "layers/files/entry.hpp"

namespace graft {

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

}  // namespace graft
