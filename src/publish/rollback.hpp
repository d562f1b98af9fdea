#pragma once

#include "report/history/history.hpp"
#include "store/workspace.hpp"

namespace graft {

struct RollbackRequest {
    Place repository;
    std::string tag;
    /// An image of that repository. Without one, the last good image is taken.
    std::optional<Selector> to;
    /// If set, an image counts as good only if its night had neither a failure nor a regression.
    std::optional<History> history;
    /// Lets the tag go to an image that is not known to have passed.
    bool force = false;
};

struct Rollback {
    Digest from;
    Digest to;
};

/// Moves a floating tag back, and bars the images that it passes on the way from getting it again.
Rollback roll_back(const RollbackRequest& request, Workspace& workspace);

}  // namespace graft
