#pragma once

#include <sys/types.h>

#include "layers/index/unpacker.hpp"
#include "runtime/user_namespace.hpp"

namespace graft {

/// Proof that this process is root in the namespaces where layers are unpacked and mounted. Its
/// mounts are invisible to the host, and vanish with it however it ends.
///
/// All that depends on really being root is decided here. A user namespace can be entered only
/// while there is a single thread.
class Sandbox {
public:
    /// Throws if this machine or this user cannot run containers. Root ignores `mapping`.
    static Sandbox enter(IdMapping mapping);
    /// Enters the user namespace of a running container.
    static Sandbox join(pid_t container);
    /// Gains the right to delete what containers of any mapping left, as far as that can be done.
    static void enter_for_deleting();

    [[nodiscard]] const TreeFormat& tree_format() const { return tree_format_; }
    [[nodiscard]] bool is_real_root() const { return tree_format_.has_devices; }
    [[nodiscard]] bool has_single_id() const { return tree_format_.id_limit == 1; }

    /// With a single id, gives the user that root is on the host.
    [[nodiscard]] std::optional<std::uint32_t> single_user() const;

    /// The name of the mapping that has a single id.
    static constexpr std::string_view kSingleId = "single";

private:
    Sandbox();

    TreeFormat tree_format_;
};

/// Whether the host has cgroup v2 alone.
bool has_unified_cgroups();

}  // namespace graft
