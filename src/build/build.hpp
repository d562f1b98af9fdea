#pragma once

#include <optional>
#include <vector>

#include "build/run/command.hpp"
#include "resolve/pinned_recipe.hpp"
#include "resolve/source_labels.hpp"
#include "store/growing_layer.hpp"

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
    /// If not, those that an earlier run took into the store are not used either.
    bool use_shared_indexes = true;
    CommandOptions commands;
    /// If set, it is told of the new layers that the image will have.
    LayerListener* listener = nullptr;
};

struct BuiltImage {
    /// Its new layers are in the store.
    Image image;
    /// Those of its steps and its inputs, without the base's.
    std::vector<SourceCommit> commits;
};

/// Builds the stages side by side, and the steps of each in order. Unless a command runs, the
/// digest depends on the lock and on `options.created` alone.
BuiltImage build_image(const PinnedRecipe& pinned, const BuildOptions& options,
                       Workspace& workspace);

}  // namespace graft
