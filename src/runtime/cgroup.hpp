#pragma once

namespace graft {

/// Keeps the containers that this process starts inside its own cgroup, so that a runner's limits
/// hold for them and stopping its unit ends them.
///
/// On cgroup v2 runc makes a container's cgroup a sibling of its caller's. So this process moves
/// one level down, into a cgroup called `graft`. It does nothing on cgroup v1, where runc makes a
/// child.
void keep_containers_in_own_cgroup();

}  // namespace graft
