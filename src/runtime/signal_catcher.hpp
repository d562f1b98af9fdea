#pragma once

#include <csignal>
#include <map>
#include <vector>

#include "support/os/file.hpp"

namespace graft {

/// Queues the signals that a user may send, so that they do not act on this process. Only one
/// catcher may exist at a time.
class SignalCatcher : NonMovable {
public:
    SignalCatcher();
    ~SignalCatcher();

    /// The descriptor is readable while signals are queued.
    [[nodiscard]] int fd() const { return queue_.reader.get(); }
    [[nodiscard]] std::vector<int> take() const;

private:
    Pipe queue_;
    std::map<int, struct sigaction> previous_;
};

}  // namespace graft
