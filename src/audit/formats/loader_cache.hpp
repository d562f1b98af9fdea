#pragma once

#include <map>

#include "audit/formats/file_part.hpp"

namespace graft {

/// Reads `/etc/ld.so.cache`, and gives the paths for each library's name, the first choice first.
std::multimap<std::string, std::string> read_loader_cache(const FilePart& file);

}  // namespace graft
