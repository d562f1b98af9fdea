#pragma once

#include "layers/index/layer_index.hpp"
#include "support/os/file.hpp"

namespace graft {

/// Describes the first difference between an unpacked layer and its index, in names, types,
/// permissions, link targets, sizes or times.  It does not read the files' bytes.
std::optional<std::string> first_difference(LayerIndex index, const fs::path& tree);

}  // namespace graft
