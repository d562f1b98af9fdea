#pragma once

#include "layers/change/change_set.hpp"
#include "registry/image_config.hpp"

namespace graft {

/// Dates the files of one stage's steps a second after the newest file below them. So make, ninja,
/// setuptools and Python all see a new source as changed, and the date still follows from the
/// inputs.
class FileDates {
public:
    explicit FileDates(const ImageConfig& start);

    /// `finished` has the layers that are written. A file dated in the future counts only if it is
    /// in the step's `destination`: some tools date their caches years ahead, and sources that
    /// followed them would never be up to date.
    void apply(ChangeSet& changes, const MergedView& finished,
               const std::optional<ImagePath>& destination);

    /// Has the effect of `apply` for a layer that got its dates in an earlier build.
    void note_dated(const LayerFiles& layer);

    /// A date may be a second ahead of the clock. This waits for it, so that what a command builds
    /// is not older than its sources.
    void await() const;

private:
    /// A time after the horizon counts as being in the future.
    UnixTime horizon_;
    bool has_future_files_ = false;
    std::size_t layers_seen_ = 0;
    UnixTime next_ = kNewFileTime;
    UnixTime latest_given_ = 0;
};

}  // namespace graft
