#pragma once

#include "audit/gpu_code.hpp"

namespace graft {

/// Finds what lacks code for one of the `wanted` GPUs. `replaced` is the code of the files that a
/// build replaced or removed. With no GPU wanted, each file must serve what its earlier version
/// did.
AuditFindings judge_architectures(const std::vector<GpuCode>& code, const GpuTargets& wanted,
                                  const std::vector<GpuCode>& replaced);

/// Gives the targets that any fat binary or kernel file of each package has.
std::map<std::string, GpuTargets> targets_by_package(const std::vector<GpuCode>& code);

}  // namespace graft
