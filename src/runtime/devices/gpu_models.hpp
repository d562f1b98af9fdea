#pragma once

#include <string>
#include <vector>

namespace graft {

struct HostGpu {
    /// The architecture is such as "gfx942" or "sm_90". An unknown architecture or name is empty.
    std::string architecture;
    std::string name;
};

/// Lists AMD's GPUs if this process may use any, and otherwise NVIDIA's.
std::vector<HostGpu> list_gpu_models();

}  // namespace graft
