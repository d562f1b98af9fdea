#pragma once

#include "smoke/options.hpp"
#include "smoke/report.hpp"

namespace graft::smoke {

/// Of the GPUs that have passed so far, fails those below a floor or far behind their siblings.
void judge_speed(const Options& options, std::span<Findings> gpus);

}  // namespace graft::smoke
