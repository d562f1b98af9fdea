#pragma once

#include "layers/change/change_set.hpp"
#include "support/secrets/leak_search.hpp"

namespace graft {

/// Throws, with `hint`, if a member's content, name, link target or attributes hold a secret.
void require_no_secret_in(const LayerMembers& members, const LeakSearch& secrets,
                          const std::string& hint);

}  // namespace graft
