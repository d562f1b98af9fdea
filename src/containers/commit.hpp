#pragma once

#include "containers/container.hpp"

namespace graft {

struct CommitRequest {
    /// The message goes into the image's history.
    std::string message;
    bool pause = true;
    /// `SOURCE_DATE_EPOCH`
    std::optional<UnixTime> created;
};

/// Makes an image in the store from the container's image, changes and settings, as Docker does.
/// Unlike Docker, graft drops variables that look secret, and throws if a changed file holds one.
Image commit(const Container& container, const CommitRequest& request, const Sandbox& sandbox,
             Workspace& workspace);

}  // namespace graft
