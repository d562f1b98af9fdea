#pragma once

#include "checks/results.hpp"

namespace graft {

/// Takes the verdict and the metrics from what `graft-smoke` printed. The check passes only if the
/// report says so and covers at least `driver_gpus` GPUs.
void judge_smoke_report(std::string_view report, std::size_t driver_gpus, CheckResult& result);

/// Lists the GPUs as the image's runtime names them, or none if their architecture was overridden.
std::vector<HostGpu> gpus_in_smoke_report(const CheckResult& result);

}  // namespace graft
