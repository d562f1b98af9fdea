#pragma once

#include "audit/formats/file_part.hpp"
#include "audit/formats/gpu_target.hpp"

namespace graft {

/// Lists the targets of each of Clang's offload bundles in a `.hip_fatbin` section. There is a
/// bundle for each source file. Only its start is read, and inflated if it is compressed.
std::vector<GpuTargets> read_offload_bundles(const FilePart& section);

}  // namespace graft
