#pragma once

#include <optional>
#include <vector>

#include "build/provenance.hpp"
#include "upstream/lock.hpp"

namespace graft {

struct BuildOptions {
    /// `SOURCE_DATE_EPOCH`
    std::optional<UnixTime> created;
    /// Set if the image is about to be run: every layer is then unpacked as it passes by.
    std::optional<TreeFormat> unpack;
    /// Where the image is bound. Base blobs that it lacks are sent as they pass by, and indexes
    /// that were shared there are used.
    Repository* destination = nullptr;
    /// Tags there whose images probably have layers in common with the base.
    std::vector<std::string> related_tags;
    bool use_shared_indexes = true;
};

struct BuiltImage {
    /// Its new layers are in the store.
    Image image;
    /// Those that this build checked out.
    std::vector<SourceCommit> commits;
};

/// Applies the steps in order, each as one layer at most. The digest depends on the lock and on
/// `options.created` alone.
BuiltImage build_image(const Lock& lock, const BuildOptions& options, Workspace& workspace);

}  // namespace graft
