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

struct MachineGpu {
    /// The GPU's name for `--gpus device=`.
    std::string id;
    /// A device node that no other GPU has.
    fs::path node;
};

/// Lists the GPUs that `add_gpus` chooses from.
std::vector<MachineGpu> list_machine_gpus();

/// Those of the machine's GPUs that a container with these options and devices can open.
std::vector<MachineGpu> gpus_within(const DeviceSet& devices, const ContainerOptions& options);

/// Adds AMD's GPUs if there are any, and otherwise those that CDI describes.
void add_gpus(const GpuRequest& request, DeviceSet& devices);

}  // namespace graft
