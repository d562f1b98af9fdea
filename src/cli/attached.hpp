#pragma once

#include "cli/commands.hpp"
#include "containers/launch.hpp"

// What `run`, `exec` and `repro` have in common.
namespace graft {

/// Declares `-i` and `-t`.
void declare_streams(CommandLine& line, StreamsWanted& streams);

/// Connects a container's process to graft's own streams and signals.
class OwnStreams : NonMovable {
public:
    explicit OwnStreams(Console& console);
    [[nodiscard]] Attachment attachment();

private:
    DescriptorSink output_;
    DescriptorSink errors_;
    SignalCatcher signals_;
};

/// The exit status to pass on. A failure to start is printed.
ExitStatus status_of(const Outcome& outcome, Console& console);

}  // namespace graft
