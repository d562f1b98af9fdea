#pragma once

#include <vector>

#include "smoke/report.hpp"

namespace graft::smoke {

/// Expands a glob, which may have braces. The match with the highest version comes first.
std::vector<std::string> matching(const std::string& pattern);

/// The runtime that the image's own programs would use: torch's copy, the pip SDK, /opt/rocm, or
/// the system's, with the compiler and the libraries that go with it. `directory`, unless it is
/// empty, is the only place to look. `api` is "hip" or "cuda", or empty to go by this machine's
/// devices.
Libraries locate_libraries(const std::string& directory, const std::string& api);

/// Starts this program afresh if the loader would not find the libraries' companions.
void restart_with_search_path(const Libraries& libraries, char** argv);

/// Why no GPU can be used, as far as the device files show; `Unknown` if they show nothing wrong.
void judge_device_files(Findings& findings);

}  // namespace graft::smoke
