#pragma once

#include "smoke/gpu.hpp"

namespace graft::smoke {

/// Checks and times a copy from the selected GPU, whose index is `own`, to each of the others. The
/// slowest gives the measurement.
void copy_to_peers(const Gpu& gpu, int own, std::uint32_t seed, Findings& findings);

}  // namespace graft::smoke
