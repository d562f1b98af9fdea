#pragma once

#include "runtime/container_spec.hpp"

namespace graft {

/// Lists the mounts in the order in which they must be made. This writes the container's /etc/hosts
/// and the like into `bundle`, and makes a volume's directory on the host if it is missing.
std::vector<Mount> plan_mounts(const ContainerSpec& spec, const fs::path& bundle,
                               const Sandbox& sandbox);

/// Makes one bind mount without runc, unless the source or the target is gone.
void bind_into(const RootedDirectory& root, const std::string& target, const fs::path& source,
               bool read_only);

/// Lists the devices that were asked for, and with `--privileged` all the others too.
std::vector<DeviceNode> device_nodes(const ContainerSpec& spec);

}  // namespace graft
