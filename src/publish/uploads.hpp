#pragma once

#include <mutex>
#include <set>

#include "registry/transfer.hpp"
#include "support/tasks.hpp"

namespace graft {

/// Sends an image's blobs, starting with each new layer while the others are still being made.
class Uploads : Pinned {
public:
    Uploads(RepositoryPtr destination, Reporter& reporter)
        : destination_(std::move(destination)), reporter_(&reporter) {}

    /// Returns at once. May be called from any thread.
    void start(const Layer& layer);
    /// Returns when the destination has all of the image's blobs.
    void finish(const Image& image);

private:
    RepositoryPtr destination_;
    Reporter* reporter_;
    std::mutex mutex_;
    std::set<Digest> started_;
    TaskGroup transfers_{kParallelTransfers};  // last: its tasks use the rest
};

}  // namespace graft
