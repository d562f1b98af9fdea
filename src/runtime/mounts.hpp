#pragma once

#include "runtime/bundle.hpp"

namespace graft {

/// In the order in which they must be mounted. The container's own /etc/hosts and the like are
/// written into `bundle`, and a volume's directory is made on the host if it is missing.
std::vector<Mount> plan_mounts(const ContainerSpec& spec, const fs::path& bundle,
                               const Sandbox& sandbox);

/// Makes one bind mount without runc. It does nothing if the source or the target is gone.
void bind_into(const RootedDirectory& root, const std::string& target, const fs::path& source,
               bool read_only);

/// Those that were asked for, and with `--privileged` all the others too.
std::vector<DeviceNode> device_nodes(const ContainerSpec& spec);

}  // namespace graft
