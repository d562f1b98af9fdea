#pragma once

#include <cstdint>

#include "layers/files/image_path.hpp"

namespace graft {

/// Whether an index should hold this file's content: those that builds read to find users, the C
/// library, Python and its installed projects. Changing the choice needs a new `kIndexFormat`.
bool worth_keeping(const ImagePath& path, std::uint64_t size);

}  // namespace graft
