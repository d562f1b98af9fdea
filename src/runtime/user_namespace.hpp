#pragma once

#include <cstdint>
#include <string>

namespace graft {

/// Which ids a user who is not root has in a container.
enum class IdMapping : std::uint8_t {
    /// Root is the user, and the others are the user's subordinate ids, if there are any.
    Widest,
    /// Root is the user, and there are no other ids. The user's groups and their devices are kept.
    Single,
};

/// Whether this user has subordinate ids, and the programs that map them.
bool has_subordinate_ids();

/// Becomes root in a new user namespace. The process must have one thread.
void enter_user_namespace(IdMapping mapping);

/// Says what to do about a kernel that refuses or restricts user namespaces.
std::string user_namespace_advice();

}  // namespace graft
