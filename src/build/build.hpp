#pragma once

#include <optional>
#include <vector>

#include "build/run/command.hpp"
#include "resolve/pinned_recipe.hpp"
#include "resolve/source_labels.hpp"
#include "store/growing_layer.hpp"

namespace graft {

struct CacheDestination {
    Location location;
    /// If false, only the steps of the final image are kept, as with Docker's `mode=min`.
    bool has_all_stages = false;
    bool may_fail = false;
};

struct BuildOptions {
    /// The value of `SOURCE_DATE_EPOCH`.
    std::optional<UnixTime> created;
    /// Set if the image is about to run. A layer that cannot be served lazily is then unpacked
    /// while it is read or written.
    std::optional<TreeFormat> unpack;
    /// Where the image is bound. Base blobs that it lacks are sent as they pass by, and indexes
    /// that were shared there are used.
    Repository* destination = nullptr;
    /// Tags at the destination whose images probably share layers with the base.
    Strings related_tags;
    /// If false, even the shared indexes that are in the store already are not used.
    bool use_shared_indexes = true;
    CommandOptions commands;
    std::vector<Location> cache_from;
    std::vector<CacheDestination> cache_to;
    /// An optional listener, which is told of each new layer of the final image.
    LayerListener* listener = nullptr;
    /// Whether a failed command's state is put in the store, for `repro`.
    bool keeps_failures = false;
};

struct BuiltImage {
    /// The image's new layers are in the store.
    Image image;
    /// The commits of the steps and the inputs, without the base's.
    std::vector<SourceCommit> commits;
};

/// Builds the stages side by side, and the steps of each in order. Unless a command runs, the
/// digest depends on the lock and on `options.created` alone.
BuiltImage build_image(const PinnedRecipe& pinned, const BuildOptions& options,
                       Workspace& workspace);

/// Gives the recipe's lock with the wheels that pip chooses. For that, the image is built as far as
/// the last step that has requirements.
Lock complete_lock(const PinnedRecipe& pinned, const BuildOptions& options, Workspace& workspace);

}  // namespace graft
