#pragma once

#include "smoke/gpu.hpp"
#include "smoke/options.hpp"

namespace graft::smoke {

/// Notes how much of the current GPU's memory is free. Given a floor, it waits for an earlier job's
/// memory to come back, and ends the worker if too little does. Without one, it only warns.
void await_free_memory(const Gpu& gpu, const Options& options, Findings& findings);

}  // namespace graft::smoke
