#pragma once

#include "recipe/checks/suite.hpp"
#include "support/os/file.hpp"

// The files that graft gives a check, by their names in one directory.
namespace graft {

inline constexpr std::string_view kSmokeProgram = "graft-smoke";
inline constexpr std::string_view kKnownBadFile = "known-bad.json";

/// A container has the tools in this directory, and the known-bad file's path in this variable.
inline constexpr std::string_view kToolsDirectory = "/.graft";
inline constexpr std::string_view kKnownBadVariable = "GRAFT_KNOWN_BAD";

/// Makes the directory, for any user to read.
void write_tools(const fs::path& directory, std::string_view known_bad);

Volume tools_volume(const fs::path& directory);

/// Gives a check's main command, which for the smoke benchmark starts with a program in `tools`.
CheckCommand main_command(const Check& check, const fs::path& tools);

}  // namespace graft
