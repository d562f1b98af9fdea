#pragma once

#include "support/handle.hpp"

namespace graft {

/// Leaves a process behind that reads these streams to their end. Otherwise a server that a command
/// has left running would die of its next line of output.
void discard_in_background(const Fd& output, const Fd& errors);

}  // namespace graft
