#pragma once

#include <span>
#include <string_view>

namespace graft::init {

inline constexpr std::string_view kAsInit = "--init";

/// Runs a command as a child, passes every signal on to it, reaps orphans, and exits as it did.
[[noreturn]] void run_as_init(std::span<char*> command);

/// Replaces this process by the command, or exits with 126 or 127 as a shell would.
[[noreturn]] void become(std::span<char*> command);

}  // namespace graft::init
