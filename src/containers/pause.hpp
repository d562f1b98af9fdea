#pragma once

#include "containers/container.hpp"

namespace graft {

/// Freezes a running container for as long as this lives.
class Pause : NonMovable {
public:
    /// Where there is no freezer, the container runs on and the user is told.
    Pause(const Container& container, Reporter& reporter);
    ~Pause();

private:
    fs::path directory_;
    FileLock lock_;
};

/// Thaws a container that a process killed during a `Pause` has left frozen.
void resume_if_left_paused(const Container& container);

}  // namespace graft
