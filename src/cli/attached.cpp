#include "cli/attached.hpp"

#include <unistd.h>

namespace graft {

void declare_streams(CommandLine& line, StreamsWanted& streams) {
    line.flag("-i,--interactive", "Connect standard input", streams.input);
    line.flag("-t,--tty", "Give it a terminal", streams.terminal);
}

OwnStreams::OwnStreams(Console& console)
    : output_(STDOUT_FILENO, "the output"), errors_(STDERR_FILENO, "the errors") {
    console.settle();
}

Attachment OwnStreams::attachment() {
    return {.input = STDIN_FILENO,
            .output = {.sink = &output_, .fd = STDOUT_FILENO},
            .errors = {.sink = &errors_, .fd = STDERR_FILENO},
            .signals = &signals_};
}

ExitStatus status_of(const Outcome& outcome, Console& console) {
    if (const auto* failure = std::get_if<StartFailure>(&outcome)) {
        console.error(failure->reason, "");
        return static_cast<ExitStatus>(failure->status);
    }
    return static_cast<ExitStatus>(std::get<int>(outcome));
}

}  // namespace graft
