#pragma once

#include <span>
#include <string_view>

namespace graft::init {

inline constexpr std::string_view kWithOpenFiles = "--open-files";

/// Takes SOFT HARD COMMAND..., and becomes the command with those limits on open files.
/// `runc exec` sets them too, but in 1.1.5 its own runtime may raise them again afterwards.
[[noreturn]] void run_with_open_files(std::span<char*> arguments);

}  // namespace graft::init
