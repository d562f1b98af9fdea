#include "support/os/free_room.hpp"

#include <sys/statvfs.h>

#include "support/error.hpp"

namespace graft {

FreeRoom free_room(const std::filesystem::path& directory) {
    struct statvfs disk{};
    checked(statvfs(directory.c_str(), &disk), "examine", directory.native());
    return {.bytes = disk.f_bavail * disk.f_frsize,
            .files = disk.f_files == 0 ? UINT64_MAX : disk.f_favail};  // btrfs has no count
}

}  // namespace graft
