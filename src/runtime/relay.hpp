#pragma once

#include "runtime/runc.hpp"
#include "runtime/signal_catcher.hpp"

namespace graft {

/// Where one of a process's streams goes. If its reader has gone, the process finds it closed.
struct Outlet {
    Sink* sink = nullptr;
    /// What the sink writes to, if that can block. Signals are then passed on while it is full.
    int fd = -1;
};

/// What a container's process is connected to.
struct Attachment {
    /// Without it the process's input, if it has one, stays open and silent.
    std::optional<int> input;
    Outlet output;
    Outlet errors;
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

}  // namespace graft
