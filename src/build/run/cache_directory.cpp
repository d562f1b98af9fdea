#include "build/run/cache_directory.hpp"

#include <fcntl.h>

#include <array>

#include "store/store.hpp"
#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr const char* kSourcesNote = "sources";

fs::path made_if_missing(fs::path directory, const MountedCache& cache,
                         const std::function<void(const fs::path&)>& fill,
                         const TreeFormat& format) {
    make_directories(directory.parent_path());
    const FileLock lock(directory.parent_path(), FileLock::Mode::Exclusive);
    if (!path_exists(directory)) {
        const TempPath staged = TempPath::directory(directory.parent_path());
        const fs::path files = staged.path() / "files";
        make_directories(files);
        fill(files);
        checked(chown(files.c_str(), format.storable(cache.owner.uid),
                      format.storable(cache.owner.gid)),
                "set the owner of the cache", cache.id);
        fs::permissions(files, static_cast<fs::perms>(cache.mode));
        staged.rename_to(directory);
    }
    Store::note_use(directory);
    return directory;
}

/// Works through descriptors, since a command that shares the cache can swap any name for a link.
void backdate_files_in(const Fd& directory) {
    constexpr timespec kLongAgo{.tv_sec = kNewFileTime - 86'400};
    constexpr std::array kTimes{kLongAgo, kLongAgo};
    throw_if_cancelled();
    for (const std::string& name : list_directory_if_present(path_of_descriptor(directory))) {
        if (const Fd inner(openat(directory.get(), name.c_str(),
                                  O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
            inner) {
            backdate_files_in(inner);
        }
        if (utimensat(directory.get(), name.c_str(), kTimes.data(), AT_SYMLINK_NOFOLLOW) < 0 &&
            errno != ENOENT) {
            throw_system_error("set the time of", name);
        }
    }
}

}  // namespace

Digest CacheDirectory::key_of(const MountedCache& cache, std::string_view seed,
                              const Sandbox& sandbox) {
    return Digest::of(fmt::format("{} {} {} {} {}\n{}", sandbox.tree_format().id_mapping,
                                  cache.mode, cache.owner.uid, cache.owner.gid, seed, cache.id));
}

CacheDirectory::CacheDirectory(fs::path directory, const MountedCache& cache,
                               const std::function<void(const fs::path&)>& fill,
                               const Sandbox& sandbox)
    : directory_(made_if_missing(std::move(directory), cache, fill, sandbox.tree_format())),
      lock_(directory_, cache.is_shared ? FileLock::Mode::Shared : FileLock::Mode::Exclusive) {}

/// If a command with other sources has started meanwhile, the files are now of both.
CacheDirectory::~CacheDirectory() {
    if (std::error_code ignored; try_read_file(directory_ / kSourcesNote) != sources_) {
        fs::remove(directory_ / kSourcesNote, ignored);
    }
}

void CacheDirectory::prepare_for(const Digest& sources) {
    sources_ = sources.str();
    if (read_file_if_present(directory_ / kSourcesNote) != sources_) {
        backdate_files_in(open_file(files(), O_PATH | O_DIRECTORY));
        replace_file(directory_ / kSourcesNote, sources_, Durability::Synced);
    }
}

}  // namespace graft
