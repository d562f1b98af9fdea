#pragma once

#include <mutex>
#include <set>

#include "registry/transfer.hpp"
#include "store/growing_layer.hpp"
#include "support/threads/tasks.hpp"

namespace graft {

/// Sends an image's blobs in the background: each new layer as soon as it is made, and a large one
/// even while that goes on.
class Uploads final : public LayerListener {
public:
    Uploads(RepositoryPtr destination, Reporter& reporter)
        : destination_(std::move(destination)), tally_(reporter) {}

    void begun(std::shared_ptr<const GrowingLayer> layer) override;
    void made(const Layer& layer) override;
    /// Returns when the destination has all of the image's blobs.
    void finish(const Image& image);

private:
    RepositoryPtr destination_;
    LayerTally tally_;
    std::mutex mutex_;
    std::set<Digest> started_;
    std::vector<std::shared_ptr<const GrowingLayer>> followed_;
    TaskGroup transfers_{kParallelTransfers};  // last: its tasks use the rest
};

}  // namespace graft
