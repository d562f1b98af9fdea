#pragma once

#include "lazy/server/served_layer.hpp"
#include "lazy/server_plan.hpp"
#include "lazy/server_status.hpp"
#include "support/threads/work_queue.hpp"

namespace graft {

/// Unpacks a lasting container's layers in the background, so that it comes to need no registry. It
/// tries until it has succeeded or is destroyed. A layer that proves its index false is a fault.
class Filling : NonMovable {
public:
    /// `layers` has an item for each of the plan's, which is null if that is not served.
    Filling(const fs::path& store, const ServerPlan& plan, const std::vector<ServedLayer*>& layers,
            ServerStatus& status, Reporter& reporter);

    [[nodiscard]] bool is_done() const { return worker_.is_idle(); }

private:
    WorkQueue worker_{1};
};

}  // namespace graft
