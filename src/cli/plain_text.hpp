#pragma once

#include <string>
#include <string_view>

namespace graft {

// Text from a server, an archive or a test must steer neither a terminal nor a CI runner.

/// Escapes control characters, those of C1 and those that reorder text too, for one line.
std::string printable(std::string_view text);

/// Whether GitHub's runner could take the line for a command.
bool looks_like_workflow_command(std::string_view line);

/// Makes a command's whole output harmless, and keeps its lines. JSON keeps its meaning.
std::string harmless_output(std::string_view text, bool is_for_runner);

}  // namespace graft
