#include "layers/content/file_state.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "support/error.hpp"
#include "support/os/leftovers.hpp"
#include "support/time.hpp"

namespace graft {

FileState FileState::of(const fs::path& path) {
    constexpr UnixTime kCoarsestTick = 2;
    struct stat status{};
    checked(stat(path.c_str(), &status), "examine", path.native());
    return {.fingerprint = Digest::of(fmt::format("{} {} {} {} {}.{} {}.{}", boot_id(),
                                                  status.st_dev, status.st_ino, status.st_size,
                                                  status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                                  status.st_ctim.tv_sec, status.st_ctim.tv_nsec)),
            .is_settled = status.st_ctim.tv_sec + kCoarsestTick < now()};
}

}  // namespace graft
