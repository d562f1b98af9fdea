#pragma once

#include <optional>

#include "support/digest.hpp"
#include "support/os/file.hpp"

namespace graft {

/// Makes `home` a store if it is absent or empty, closes it to other users, and returns its
/// absolute path. Throws for a directory that has other files and no store, or a store of another
/// format.
fs::path prepare_home(const fs::path& home);

/// The digest that an entry of one of the store's caches is named by. Nothing for a name that graft
/// never gives, which makes it somebody else's file.
std::optional<Digest> digest_of_entry(const fs::path& entry);

}  // namespace graft
