#pragma once

#include "audit/inventory.hpp"

namespace graft {

/// Names the Python project or the Debian package that has each of the files, if any does.
std::map<ImagePath, std::string> packages_of(const std::set<ImagePath>& files,
                                             const Inventory& image);

}  // namespace graft
