#pragma once

#include <string>
#include <string_view>

#include "support/types.hpp"

namespace graft {

/// Turns any of Docker's spellings of a Linux capability, such as "sys_ptrace", into
/// "CAP_SYS_PTRACE", and "all" into "ALL". Throws for an unknown one, which a runtime would ignore.
std::string parse_capability(std::string_view text);

/// Lists the capabilities that this process can pass on.
Strings available_capabilities();

}  // namespace graft
