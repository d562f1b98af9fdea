#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "layers/files/layer_files.hpp"

namespace graft {

/// The first way in which an unpacked layer departs from its index, by names, types, permissions,
/// link targets, and files' sizes and times. An index has nothing to check their bytes by.
std::optional<std::string> first_difference(const LayerFiles& index,
                                            const std::filesystem::path& tree);

}  // namespace graft
