#pragma once

#include "smoke/options.hpp"
#include "smoke/report.hpp"

namespace graft::smoke {

/// Fails each GPU that has passed so far but is below a floor or far behind its siblings.
void judge_speed(const Options& options, std::span<Findings> gpus);

}  // namespace graft::smoke
