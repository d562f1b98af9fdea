#pragma once

#include "containers/launch.hpp"

namespace graft {

/// Enters the sandbox that the container's files belong to. No thread may exist yet.
Sandbox sandbox_of(const Container& container);

struct ExecRequest {
    ProcessOptions options;
    Strings command;
    StreamsWanted streams;
};

/// Without an attachment, this returns 0 at once and the process's output is dropped.
Outcome exec(const Container& container, const ExecRequest& request,
             const std::optional<Attachment>& attachment);

/// Sends the stop signal, and kills the container after `grace`, or at once if it has no handler.
void stop(const Container& container, std::chrono::seconds grace);

/// Throws unless the container runs. After SIGKILL, this waits for it to end.
void send_signal(const Container& container, int signal);

HostProcess require_running(const Container& container);

}  // namespace graft
