#pragma once

#include <span>
#include <string_view>

namespace graft::init {

inline constexpr std::string_view kAsUser = "--as-user";
inline constexpr std::string_view kUnderIds = "--under-ids";

/// Where graft lists the paths that the user may not change, each followed by a zero byte.
inline constexpr const char* kReadOnlyList = "/dev/graft-read-only";
/// Holds the reason if the last command could not be started, and is empty otherwise.
inline constexpr const char* kStartFailure = "/dev/graft-failure";

/// Runs a command as another user, in a container that has a single id, and never returns. The
/// arguments are a user id, a group id and the command.
[[noreturn]] void run_as_user(std::span<char*> arguments);

/// Like `run_as_user`, but only the numbers change, and the command keeps its rights on all files.
[[noreturn]] void run_under_ids(std::span<char*> arguments);

}  // namespace graft::init
