#pragma once

#include "containers/container.hpp"

// What no container uses, whether it runs or not.
namespace graft {

Strings unused_volumes(const fs::path& home);

/// Finds a container that was made from the image, and with `must_run` one that runs.
std::optional<Container> container_of_image(const Digest& image, const fs::path& home,
                                            bool must_run);

/// Whether anything would be lost with a stopped container. Python's and pytest's caches do not
/// count. What cannot be examined does.
bool may_have_changes(const Container& container);

}  // namespace graft
