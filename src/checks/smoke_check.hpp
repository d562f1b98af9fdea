#pragma once

#include "checks/results.hpp"

namespace graft {

/// Writes out the `graft-smoke` that this program carries, and says how to mount it.
Volume place_smoke_program(const fs::path& directory);

/// For a command that has ended: takes the verdict and the metrics from what it printed. Without a
/// report that says so, nothing passes.
void judge_smoke_report(std::string_view report, CheckResult& result);

}  // namespace graft
