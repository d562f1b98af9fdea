#pragma once

#include <cstdint>
#include <string>

namespace graft {

/// Which ids a user who is not root has in a container.
enum class IdMapping : std::uint8_t {
    /// Root is the user, and the others are the user's subordinate ids, if there are any.
    Widest,
    /// Root is the user, and there are no others. It keeps the user's groups, and so their devices.
    Single,
};

/// Whether this user has subordinate ids, and the programs that map them.
bool has_subordinate_ids();

/// Becomes root in a new user namespace. The process must have one thread.
void enter_user_namespace(IdMapping mapping);

/// What to do about a kernel that refuses one, or refuses to work in it.
std::string user_namespace_advice();

}  // namespace graft
