#pragma once

#include "runtime/container_options.hpp"
#include "runtime/devices/gpu_models.hpp"

namespace graft {

/// The machine that checks ran on.
struct Host {
    std::string name;
    std::string kernel;
    std::size_t cpus = 0;
    std::vector<HostGpu> gpus;

    /// Describes this machine, with only the GPUs that `wanted` selects.
    static Host examine(const std::optional<GpuRequest>& wanted);

    [[nodiscard]] std::string gpu_name() const { return gpus.empty() ? "" : gpus.front().name; }
};

/// The result is empty unless all the GPUs agree, since a check may have used any of them.
std::string common_architecture(const std::vector<HostGpu>& gpus);

void require_gpu_device();

}  // namespace graft
