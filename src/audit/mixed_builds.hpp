#pragma once

#include "audit/finding.hpp"
#include "audit/inventory.hpp"

// Parts of an image that each work, but do not belong together.
namespace graft {

/// Finds a torch, or an extension of torch, that was built for CUDA. A package gives one finding.
AuditFindings find_cuda_builds(const Binaries& binaries);

/// Gives a warning for each HIP runtime, if there are several.
AuditFindings find_second_runtimes(const Inventory& image);

}  // namespace graft
