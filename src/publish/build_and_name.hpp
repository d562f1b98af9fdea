#pragma once

#include "build/run/command.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

/// What all commands that build have in common.
struct JobOptions {
    /// `SOURCE_DATE_EPOCH`
    std::optional<UnixTime> created;
    bool share_indexes = true;
    /// The sandbox in these serves the checks too.
    CommandOptions commands;
};

/// Builds an image and gives it each of the names, with no checks and no rules for tags.
Digest build_and_name(const PinnedRecipe& pinned, const std::vector<Location>& names,
                      const JobOptions& options, Workspace& workspace);

}  // namespace graft
