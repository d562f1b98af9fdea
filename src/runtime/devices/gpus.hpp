#pragma once

#include "runtime/devices/devices.hpp"

namespace graft {

struct AmdGpu {
    std::filesystem::path render_node;
    /// Such as "gfx942"; empty if the driver does not say.
    std::string architecture;
};

/// Those that this process may use, in the runtime's order.
std::vector<AmdGpu> find_amd_gpus();

/// AMD's if there are any, and else those that CDI describes.
void add_gpus(const GpuRequest& request, DeviceSet& devices);

}  // namespace graft
