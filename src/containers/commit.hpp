#pragma once

#include "containers/container.hpp"

namespace graft {

struct CommitRequest {
    /// For the image's history.
    std::string message;
    bool pause = true;
};

/// The container's image with its changes as one more layer, which is in the store, and with its
/// variables, user, directory and command, as in Docker.
Image commit(const Container& container, const CommitRequest& request, const Sandbox& sandbox,
             Workspace& workspace);

}  // namespace graft
