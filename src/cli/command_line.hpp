#pragma once

#include "cli/commands.hpp"

namespace graft {

/// Fills `arguments` and returns the chosen command; null if help or the version was printed.
CommandFunction parse_command_line(int argc, char** argv, Arguments& arguments, Console& console);

}  // namespace graft
