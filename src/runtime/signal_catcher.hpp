#pragma once

#include <csignal>
#include <map>
#include <vector>

#include "support/os/file.hpp"

namespace graft {

/// While it lives, the signals that a user may send are queued, and do not act on this process.
/// There can be one at a time.
class SignalCatcher : NonMovable {
public:
    SignalCatcher();
    ~SignalCatcher();

    /// Readable while some are queued.
    [[nodiscard]] int fd() const { return queue_.reader.get(); }
    [[nodiscard]] std::vector<int> take() const;

private:
    Pipe queue_;
    std::map<int, struct sigaction> previous_;
};

}  // namespace graft
