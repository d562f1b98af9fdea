#pragma once

#include "support/os/file.hpp"

// The files that graft gives a check, by their names in one directory.
namespace graft {

inline constexpr std::string_view kSmokeProgram = "graft-smoke";
inline constexpr std::string_view kKnownBadFile = "known-bad.json";

/// Where a container has that directory, and the variable that names the last file.
inline constexpr std::string_view kToolsDirectory = "/.graft";
inline constexpr std::string_view kKnownBadVariable = "GRAFT_KNOWN_BAD";

/// Makes the directory, for any user to read.
void write_tools(const fs::path& directory, std::string_view known_bad);

}  // namespace graft
