#pragma once

#include "runtime/container_spec.hpp"
#include "support/os/atomic_file.hpp"

namespace graft {

/// Where a container finds `graft-init`. In /dev, it leaves no trace among the container's files.
inline constexpr const char* kInitProgram = "/dev/graft-init";

/// Writes the program into the bundle, and mounts it.
void add_init_program(const fs::path& bundle, Durability durability, ContainerSpec& spec);

/// Lets the container's processes make the user namespace in which a single id has other numbers.
void allow_switching_users(ContainerSpec& spec);

/// The arguments that go before a command, to start it through one of the program's ways to switch.
Strings switching_launcher(std::string_view way, Owner user);

/// The arguments that go before a command of `runc exec`, to keep a soft limit on open files. There
/// are none unless `limits` has one below the hard limit.
Strings limiting_launcher(const std::vector<Ulimit>& limits);

}  // namespace graft
