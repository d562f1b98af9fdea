#pragma once

#include "build/build.hpp"

namespace graft {

/// An image at the destination that was built from the same base, steps and inputs.
struct EarlierImage {
    BuiltImage built;
    /// The tag by which it was found.
    std::string tag;

    /// Looks at the images that these tags name, in order.
    static std::optional<EarlierImage> find(const PinnedRecipe& pinned,
                                            const std::optional<UnixTime>& created,
                                            const std::vector<std::string>& tags,
                                            const RepositoryPtr& destination, Workspace& workspace);
};

/// Whether a command of the build can reach the network. What it fetches is in no lock, so an
/// earlier image then says nothing of what the build would give now.
bool has_networked_command(const PinnedRecipe& pinned, const CommandOptions& options);

}  // namespace graft
