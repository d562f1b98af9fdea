#pragma once

#include "build/plan.hpp"

// Whether what a `git` step keeps of the base's build still fits the sources that it brings.
namespace graft {

/// Tells a later build that what was kept is older than the sources beside it.
inline constexpr std::string_view kStaleMarker = ".graft-stale";

/// Gives the files that `built-from` matches, of the commit's and with the step's edits.
SourceTree watched_sources(const Pinned<GitStep>& pinned, const SourceTree& commit);

/// Gives the sources that changed since the kept files were built. Throws unless `stale` is set.
Strings stale_sources(const GitStep& step, const SourceTree& watched, const ImagePath& directory,
                      const StepContext& context, Workspace& workspace);

}  // namespace graft
