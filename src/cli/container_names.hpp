#pragma once

#include "containers/container.hpp"

namespace graft {

/// Finds a container of the user's store by the start of its id or by its name, which may have the
/// slash that `inspect` prints before it.
inline Container find_container(const std::string& name) {
    return Container::find(Store::default_home(), name.substr(name.starts_with('/') ? 1 : 0));
}

}  // namespace graft
