#pragma once

namespace graft {

/// Parses the command line, runs the command, reports any error, and returns the exit status.
int run_program(int argc, char** argv);

}  // namespace graft
