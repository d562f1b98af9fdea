#pragma once

#include "runtime/runc.hpp"
#include "runtime/signal_catcher.hpp"

namespace graft {

/// What a container's process is connected to.
struct Attachment {
    /// Without it the process's input, if it has one, stays open and silent.
    std::optional<int> input;
    /// If one of them fails, the process finds that stream closed.
    Sink* output = nullptr;
    Sink* errors = nullptr;
    /// Those that it catches go to the process. Without it, an interrupt kills the process and
    /// throws.
    const SignalCatcher* signals = nullptr;
    std::optional<std::chrono::seconds> timeout;
};

struct ProcessExit {
    /// The exit code, or 128 plus the number of the signal that ended it.
    int status = 0;
    bool timed_out = false;
};

/// Moves bytes and signals until the process ends. It has ended whether this returns or throws.
ProcessExit relay(ContainerProcess process, const Attachment& attachment);

/// Leaves a process behind that reads these streams to their end. Otherwise a server that a command
/// has left running would die of its next line of output.
void discard_in_background(const Fd& output, const Fd& errors);

}  // namespace graft
