#pragma once

#include <string>
#include <string_view>

namespace graft {

/// Turns any of Docker's spellings of a Linux capability, such as "sys_ptrace", into
/// "CAP_SYS_PTRACE". Throws for an unknown one, which a runtime would silently ignore.
std::string parse_capability(std::string_view text);

}  // namespace graft
