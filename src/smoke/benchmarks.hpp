#pragma once

#include "smoke/gpu.hpp"

namespace graft::smoke {

/// Times each benchmark on the current GPU, and compares every word of its result with the CPU's.
void run_benchmarks(const Gpu& gpu, std::uint32_t seed, Findings& findings);

}  // namespace graft::smoke
