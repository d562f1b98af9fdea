#pragma once

#include <cstdint>
#include <filesystem>

namespace graft {

/// What this user may still put on a disk.
struct FreeRoom {
    std::uint64_t bytes = 0;
    std::uint64_t files = 0;
};

FreeRoom free_room(const std::filesystem::path& directory);

}  // namespace graft
