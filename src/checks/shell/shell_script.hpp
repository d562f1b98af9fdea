#pragma once

#include <vector>

#include "checks/shell/pipelines.hpp"
#include "support/types.hpp"

// Reads a check's shell text far enough to tell which commands it has, and which of them feed
// pipes.
namespace graft {

struct ShellCommand {
    /// The words lose their quotes and are not expanded. Assignments and redirections are left out.
    /// A compound command is listed by its keyword, such as `for`, before the commands inside it.
    Strings words;
    bool reads_pipe = false;
};

struct ShellScript {
    /// The commands are in the order in which they would start, and include those in `$(...)`.
    std::vector<ShellCommand> commands;
    std::vector<Pipeline> pipelines;

    /// Malformed text is read as far as it goes, since the shell itself reports the mistake.
    static ShellScript parse(std::string_view text);
};

}  // namespace graft
