#pragma once

#include <nlohmann/json_fwd.hpp>

#include <set>
#include <string>

namespace graft {

/// The bundle's seccomp profile. It refuses the system calls that Docker's does, and as there, a
/// capability gives back the calls that go with it. The NUMA calls stay, since ROCm places its
/// memory with them. `switches_user` leaves just those calls with which `graft-init` does that.
nlohmann::json seccomp_profile(const std::set<std::string>& capabilities, bool switches_user);

}  // namespace graft
