#pragma once

#include <string>
#include <vector>

// Reads a check's shell text far enough to tell which commands it has, and which of them feed
// pipes.
namespace graft {

struct ShellCommand {
    /// The words lose their quotes and are not expanded. Assignments and redirections are left out.
    /// A compound command is listed by its keyword, such as `for`, before the commands inside it.
    std::vector<std::string> words;
    bool reads_pipe = false;
};

struct TextRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

struct ShellScript {
    /// The commands are in the order in which they would start, and include those in `$(...)`.
    std::vector<ShellCommand> commands;
    /// The commands that stand before a `|`. A compound one may hold others of these ranges.
    std::vector<TextRange> pipe_writers;

    /// Malformed text is read as far as it goes, since the shell itself reports the mistake.
    static ShellScript parse(std::string_view text);
};

}  // namespace graft
