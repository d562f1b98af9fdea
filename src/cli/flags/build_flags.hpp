#pragma once

#include "build/build.hpp"
#include "cli/command_line.hpp"

namespace graft {

/// Declares the flags for a build's commands and for its caches.
void declare_build_options(CommandLine& line, BuildOptions& options);

}  // namespace graft
