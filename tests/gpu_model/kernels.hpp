#pragma once

#include <array>

#include "device.hpp"

namespace gpu_model {

/// The layout is that of `hsa_kernel_dispatch_packet_t`.
struct Dispatch {
    std::uint32_t header;
    std::array<std::uint16_t, 4> block_threads;
    std::array<std::uint32_t, 3> grid_threads;
    std::uint32_t private_bytes;
    std::uint32_t shared_bytes;
    Address kernel;
    Address arguments;
    std::uint64_t reserved;
    Address completion;
};

void name_kernel(Address kernel, const std::string& name);

/// Does on the CPU what a kernel of that name would do. One that the model does not know does
/// nothing, and stderr says so.
void run_dispatch(const Device& device, const Dispatch& dispatch);

}  // namespace gpu_model
