#pragma once

#include "runtime/container_options.hpp"

namespace graft {

struct HostGpu {
    /// Such as "gfx942" or "sm_90". Either may be empty.
    std::string architecture;
    std::string name;
};

/// The machine that checks ran on.
struct Host {
    std::string name;
    std::string kernel;
    std::size_t cpus = 0;
    std::vector<HostGpu> gpus;

    /// With those GPUs alone that `wanted` picks.
    static Host examine(const std::optional<GpuRequest>& wanted);

    /// How many of the GPUs have a known architecture.
    [[nodiscard]] std::size_t count_known_gpus() const;
    /// The model of its first GPU, or nothing.
    [[nodiscard]] std::string gpu_name() const { return gpus.empty() ? "" : gpus.front().name; }
};

/// Empty unless all have the same, since a check may have used any of them.
std::string common_architecture(const std::vector<HostGpu>& gpus);

void require_gpu_device();

}  // namespace graft
