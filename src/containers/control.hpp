#pragma once

#include "containers/launch.hpp"

// What is done to a container that exists.
namespace graft {

/// The sandbox that its files belong to: see `Sandbox`.
Sandbox sandbox_of(const Container& container);

struct ExecRequest {
    ProcessOptions options;
    std::vector<std::string> command;
    StreamsWanted streams;
};

/// Without an attachment it returns 0 at once, and the process's output is dropped.
Outcome exec(const Container& container, const ExecRequest& request,
             const std::optional<Attachment>& attachment);

/// Sends its stop signal, and kills it after `grace`, or at once if it cannot get that signal.
void stop(const Container& container, std::chrono::seconds grace);

/// Throws unless it is running.
HostProcess require_running(const Container& container);

}  // namespace graft
