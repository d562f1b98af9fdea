#pragma once

#include <optional>

#include "containers/container.hpp"

namespace graft {

/// Freezes a running container for as long as this lives.
class Pause : NonMovable {
public:
    /// Goes on without it, and says so, where there is no freezer.
    Pause(const Container& container, Reporter& reporter);
    ~Pause();

private:
    fs::path directory_;
    FileLock lock_;
};

/// A process that was killed during a `Pause` has left the container frozen.
void resume_if_left_paused(const Container& container);

}  // namespace graft
