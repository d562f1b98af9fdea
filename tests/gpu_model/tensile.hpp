#pragma once

#include "device.hpp"

namespace gpu_model {

/// Computes the product that rocBLAS or hipBLASLt asks of one of its Tensile kernels. Returns false
/// unless the name is that of a kernel whose arguments the model knows.
bool run_tensile_kernel(const Device& device, const std::string& name, Address arguments);

}  // namespace gpu_model
