#pragma once

#include "containers/container.hpp"

namespace graft {

struct CommitRequest {
    /// For the image's history.
    std::string message;
    bool pause = true;
    /// `SOURCE_DATE_EPOCH`
    std::optional<UnixTime> created;
};

/// The container's image with its changes as one more layer, which is in the store, and with its
/// variables, user, directory and command, as in Docker. Unlike Docker it leaves out the
/// variables that look secret, and throws if a changed file holds one.
Image commit(const Container& container, const CommitRequest& request, const Sandbox& sandbox,
             Workspace& workspace);

}  // namespace graft
