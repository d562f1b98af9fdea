#pragma once

#include <optional>

#include "support/digest.hpp"
#include "support/os/file.hpp"

namespace graft {

/// Makes `home` a private store if it is absent or empty, and returns its absolute path. Throws if
/// the directory holds other files and no store, or a store of another format.
fs::path prepare_home(const fs::path& home);

/// Returns the digest that names a cache entry, or nothing for a file that graft did not write.
std::optional<Digest> digest_of_entry(const fs::path& entry);

}  // namespace graft
