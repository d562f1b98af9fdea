#pragma once

#include "checks/results.hpp"

namespace graft {

/// For a `graft-smoke` that has ended: takes the verdict and the metrics from what it printed.
/// Without a report that says so, nothing passes.
void judge_smoke_report(std::string_view report, CheckResult& result);

std::vector<HostGpu> gpus_in_smoke_report(const CheckResult& result);

}  // namespace graft
