#include "containers/pause.hpp"

#include "runtime/runc.hpp"

namespace graft {
namespace {

/// This lock is held while somebody means the container to be frozen.
constexpr const char* kPauseLockFile = "pausing";

/// This marker exists while the container may be frozen.
constexpr const char* kPausedFile = "paused";

void resume(const fs::path& directory) {
    Runc(directory).resume();
    std::error_code gone;
    fs::remove(directory / kPausedFile, gone);
}

}  // namespace

Pause::Pause(const Container& container, Reporter& reporter)
    : directory_(container.directory()),
      lock_(directory_ / kPauseLockFile, FileLock::Mode::Exclusive) {
    write_file(directory_ / kPausedFile, "");
    if (!Runc(directory_).pause()) {
        reporter.note("the container cannot be paused here, so it runs on while it is read");
    }
}

Pause::~Pause() {
    resume(directory_);
}

void resume_if_left_paused(const Container& container) {
    const fs::path& directory = container.directory();
    if (path_exists(directory / kPausedFile) && !FileLock::is_held(directory / kPauseLockFile)) {
        resume(directory);
    }
}

}  // namespace graft
