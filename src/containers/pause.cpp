#include "containers/pause.hpp"

#include "runtime/runc.hpp"

namespace graft {
namespace {

/// This lock is held while somebody means the container to be frozen.
constexpr const char* kPauseLockFile = "pausing";

/// The marker exists while the container may be frozen.
fs::path marker_in(const fs::path& directory) {
    return directory / "paused";
}

void resume(const fs::path& directory) {
    Runc(directory).resume();
    std::error_code gone;
    fs::remove(marker_in(directory), gone);
}

}  // namespace

Pause::Pause(const Container& container, Reporter& reporter)
    : directory_(container.directory()),
      lock_(directory_ / kPauseLockFile, FileLock::Mode::Exclusive) {
    write_file(marker_in(directory_), "");
    if (!Runc(directory_).pause()) {
        reporter.note("the container cannot be paused here, so it runs on while it is read");
    }
}

Pause::~Pause() {
    resume(directory_);
}

void resume_if_left_paused(const Container& container) {
    const fs::path& directory = container.directory();
    if (path_exists(marker_in(directory)) && !FileLock::is_held(directory / kPauseLockFile)) {
        resume(directory);
    }
}

}  // namespace graft
