#pragma once

#include "lazy/server_watch.hpp"
#include "runtime/runc.hpp"
#include "runtime/signal_catcher.hpp"

namespace graft {

/// An output stream's destination. If its reader has gone, the process finds the stream closed.
struct Outlet {
    Sink* sink = nullptr;
    /// The sink's descriptor, if that can block. Signals are passed on while it is full.
    int fd = -1;
};

struct Attachment {
    /// Without a descriptor, the process's input, if it has one, stays open and silent.
    std::optional<int> input;
    Outlet output;
    Outlet errors;
    /// Caught signals go to the process. Without a catcher, an interrupt kills the process.
    const SignalCatcher* signals = nullptr;
    std::optional<std::chrono::seconds> timeout;
    /// With a watch on its lazy layers, the process is killed at their first fault, and the time
    /// that it waits for the network does not count against the timeout.
    const ServerWatch* files = nullptr;
};

struct ProcessExit {
    /// The exit code, or 128 plus the number of the signal that ended it.
    int status = 0;
    bool timed_out = false;
};

/// Moves bytes and signals until the process ends. The process is gone even if this throws.
ProcessExit relay(ContainerProcess process, const Attachment& attachment);

/// Leaves a process behind that reads these streams to their end. Otherwise a server that a command
/// has left running would die of its next line of output.
void discard_in_background(const Fd& output, const Fd& errors);

}  // namespace graft
