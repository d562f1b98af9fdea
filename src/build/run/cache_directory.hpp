#pragma once

#include <functional>

#include "recipe/run_mounts.hpp"
#include "runtime/sandbox.hpp"
#include "support/digest.hpp"
#include "support/os/atomic_file.hpp"

namespace graft {

/// The directory of a cache mount, locked for one command.
class CacheDirectory : NonMovable {
public:
    /// Two mounts with one key have one directory. `seed` is the identity of its first files.
    static Digest key_of(const MountedCache& cache, std::string_view seed, const Sandbox& sandbox);

    /// Waits for the lock. If the directory is new, `fill` is given it before anybody can see it.
    CacheDirectory(fs::path directory, const MountedCache& cache,
                   const std::function<void(const fs::path&)>& fill, const Sandbox& sandbox);

    ~CacheDirectory();

    [[nodiscard]] fs::path files() const { return directory_ / "files"; }

    /// A copied source's date follows from the image and not from the clock, so make or cargo would
    /// take what they built of other sources for up to date. Unless the cache was last used with
    /// these very sources, its files are therefore dated before any source.
    void prepare_for(const Digest& sources);

private:
    fs::path directory_;
    FileLock lock_;
    std::string sources_;
};

}  // namespace graft
