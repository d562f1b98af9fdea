#pragma once

#include "checks/results.hpp"

namespace graft {

/// For a `graft-smoke` that has ended: takes the verdict and the metrics from what it printed.
/// Without a report that says so, nothing passes, and neither does one on fewer than `driver_gpus`.
void judge_smoke_report(std::string_view report, std::size_t driver_gpus, CheckResult& result);

/// The GPUs as the image's runtime names them. There are none if it was told to pretend.
std::vector<HostGpu> gpus_in_smoke_report(const CheckResult& result);

}  // namespace graft
