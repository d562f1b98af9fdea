#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/types.hpp"

namespace graft {

// A `TempPath` has its process's mark in its name, so the files of a killed process can be told
// from those in use without any lock.

const std::string& boot_id();
/// Names this process among all others, on any host.
std::string process_mark();
/// Returns false if it cannot tell, as for a mark from another boot, container or host.
bool has_ended(std::string_view mark);

bool is_temporary(const fs::path& path);
/// Lists the temporary paths whose processes have ended. An unreadable directory has none.
std::vector<fs::path> leftovers_in(const fs::path& directory);
/// Skips what this user cannot remove.
void remove_leftovers_in(const fs::path& directory);

}  // namespace graft
