#pragma once

#include "runtime/devices/devices.hpp"

namespace graft {

struct AmdGpu {
    fs::path render_node;
    /// Such as "gfx942"; empty if the driver does not say.
    std::string architecture;
};

/// Lists the AMD GPUs that this process may use, in ROCm's order.
std::vector<AmdGpu> find_amd_gpus();

/// Adds AMD's GPUs if there are any, and otherwise those that CDI describes.
void add_gpus(const GpuRequest& request, DeviceSet& devices);

}  // namespace graft
