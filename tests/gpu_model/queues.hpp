#pragma once

#include "device.hpp"

// Each of these polls a queue and obeys its packets, until it is asked to stop.
namespace gpu_model {

/// The packets are AQL's, from the HSA specification.
void serve_compute_queue(const std::stop_token& stop, const Device& device, const QueueInfo& queue);

/// The packets are those of the SDMA engines of gfx9 to gfx11.
void serve_copy_queue(const std::stop_token& stop, const Device& device, const QueueInfo& queue);

}  // namespace gpu_model
