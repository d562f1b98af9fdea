#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

// A `TempPath` has its process's mark in its name. So what a killed one left can be told from what
// another is still using, without any lock.

/// Changes when the host restarts.
const std::string& boot_id();
/// Names this process among all others, on any host.
std::string process_mark();
/// False if that cannot be told from here: after a restart, or in another container or host.
bool has_ended(std::string_view mark);

bool is_temporary(const std::filesystem::path& path);
/// The temporary paths in a directory whose processes have ended. Never fails.
std::vector<std::filesystem::path> leftovers_in(const std::filesystem::path& directory);
/// As far as this user can.
void remove_leftovers_in(const std::filesystem::path& directory);

}  // namespace graft
