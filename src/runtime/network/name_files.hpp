#pragma once

#include "runtime/container_spec.hpp"

namespace graft {

/// Gives the texts of a container's /etc/hostname, /etc/hosts and /etc/resolv.conf, by their paths.
std::map<std::string, std::string> name_files_of(const ContainerSpec& spec);

}  // namespace graft
