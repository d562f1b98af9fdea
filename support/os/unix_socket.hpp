#pragma once

#include "support/handle.hpp"
#include "support/types.hpp"

// Stream sockets in the file system. Their paths may have any length.
namespace graft {

/// Accepting on the socket does not block.
Fd listen_at(const fs::path& path);
Fd connect_to(const fs::path& path);

}  // namespace graft
