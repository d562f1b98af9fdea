#include "support/os/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "support/error.hpp"
#include "support/os/leftovers.hpp"
#include "support/text/encoding.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

fs::path directory_of(const fs::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

TempPath::TempPath(const fs::path& directory)
    : path_(directory / (std::string(kPrefix) + process_mark() + "-" + random_hex(6))) {}

TempPath::TempPath(TempPath&& other) noexcept : path_(std::exchange(other.path_, {})) {}

TempPath::~TempPath() {
    std::error_code ignored;
    if (!path_.empty()) {
        fs::remove_all(path_, ignored);
    }
}

TempPath TempPath::directory(const fs::path& parent) {
    TempPath temporary(parent);
    checked(mkdir(temporary.path_.c_str(), 0700), "create a directory in", parent.native());
    return temporary;
}

void TempPath::rename_to(const fs::path& destination) const {
    checked(std::rename(path_.c_str(), destination.c_str()), "write", destination.native());
}

AtomicFile::AtomicFile(const fs::path& staging, mode_t mode)
    : temporary_(staging), file_(temporary_.path(), mode) {
    remove_leftovers_in(staging);
}

void AtomicFile::commit(const fs::path& destination, Durability durability) {
    if (durability == Durability::Synced) {
        file_.sync();
    }
    temporary_.rename_to(destination);
    if (durability == Durability::Synced) {
        sync_directory(directory_of(destination));
    }
}

void replace_file(const fs::path& path, std::string_view bytes, Durability durability,
                  mode_t mode) {
    AtomicFile file(directory_of(path), mode);
    file.write(bytes);
    file.commit(path, durability);
}

TempPath move_aside(const fs::path& path, const fs::path& staging) {
    TempPath doomed(staging);
    if (std::rename(path.c_str(), doomed.path().c_str()) < 0 && errno != ENOENT) {
        throw_system_error("remove", path.native());
    }
    return doomed;
}

void remove_at_once(const fs::path& path, const fs::path& staging) {
    remove_tree(move_aside(path, staging).path());
}

FileLock::FileLock(const fs::path& path, Mode mode)
    : path_(path), fd_(open_file(path, path_exists(path) ? O_RDONLY : O_RDONLY | O_CREAT)) {
    lock(mode);
}

bool FileLock::is_held(const fs::path& path) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file && flock(file.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

bool FileLock::run_if_alone(const std::function<void()>& work) {
    const bool alone = try_lock(Mode::Exclusive);
    if (alone) {
        work();
    }
    lock(Mode::Shared);  // even a failed conversion gives up the old lock
    return alone;
}

bool FileLock::try_lock(Mode mode) {
    if (flock(fd_.get(), (mode == Mode::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
        return true;
    }
    if (errno != EWOULDBLOCK) {
        throw_system_error("lock", path_.native());
    }
    return false;
}

void FileLock::lock(Mode mode) {
    // The lock is polled, because a blocked flock would not notice a cancellation.
    while (!try_lock(mode)) {
        cancellable_sleep(std::chrono::milliseconds(20));
    }
}

}  // namespace graft
