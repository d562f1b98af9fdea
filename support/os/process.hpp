#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "support/stream.hpp"
#include "support/types.hpp"

namespace graft {

using Variables = std::map<std::string, std::string>;

Variables host_environment();

/// A program to run. No shell is involved, so arguments are never interpreted.
struct Command {
    Strings arguments;
    /// The program's whole environment. Without one, it inherits graft's.
    std::optional<Variables> environment;
    /// An empty working directory means graft's own.
    fs::path directory;
    std::string input;
    /// Descriptors for stdin, stdout and stderr, which replace `input` and the captured output.
    std::array<std::optional<int>, 3> streams;
    /// Receives stdout and stderr as they come, in place of the result.
    Sink* output = nullptr;
    std::optional<std::chrono::seconds> timeout;
    /// A clean-up sets this to false, since it has to run after an interrupt too.
    bool cancellable = true;
    /// A program in a session of its own gets no signal from the terminal.
    bool has_own_session = false;
};

struct CommandResult {
    /// The exit code, or 128 plus the number of the signal that ended it.
    int status = 0;
    bool timed_out = false;
    std::string out;
    std::string err;
};

/// Runs a program to its end, killing it on a timeout or a cancellation.
/// Throws if it cannot be started, or is cancelled. The status is for the caller to judge.
CommandResult run_command(const Command& command);

/// Starts a program that has `streams` as its first descriptors, and leaves the reaping to the
/// caller. Only the command's arguments, environment, directory and session count.
pid_t spawn(const Command& command, const std::vector<int>& streams);

/// Converts waitpid's status to the form of `CommandResult::status`.
int exit_status_of(int wait_status);

/// Searches `search_path`, or else PATH.
std::optional<fs::path> find_program(std::string_view name, std::string search_path = {});

}  // namespace graft
