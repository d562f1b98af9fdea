#pragma once

#include "smoke/gpu.hpp"

// Each of these loads the library at `path`, and checks and times a product on the current GPU.
// Unlike graft's own kernels, that needs the image to have code for the GPU.
namespace graft::smoke {

void try_rocblas(const Gpu& gpu, const std::string& path, std::uint32_t seed, Findings& findings);

/// Many GPUs are not served by hipBLASLt, and programs do without it there. So if it declines, that
/// is only a warning, except on the Instinct GPUs that it is made for.
void try_hipblaslt(const Gpu& gpu, const std::string& path, std::uint32_t seed, Findings& findings);

}  // namespace graft::smoke
