#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace graft {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

}  // namespace graft
