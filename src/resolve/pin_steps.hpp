#pragma once

#include "dockerfile/context.hpp"
#include "resolve/pinned_recipe.hpp"
#include "resolve/sources.hpp"

namespace graft {

/// `own_paths` change with every run, so they are never taken as sources. Only a Dockerfile's steps
/// need `contexts`.
PinnedStep pin_step(const Step& step, const std::vector<fs::path>& own_paths, Sources& sources,
                    const BuildContexts* contexts = nullptr);

LockedStep lock_of(const PinnedStep& pinned);

/// Spells out the digests of the files that the step takes from contexts.
std::string context_digests_of(const PinnedStep& pinned);

/// Gives the step as an image carries it, with a commit for a ref and with secrets withheld.
Step carried_step(const PinnedStep& pinned);

/// Whether pinning the step would read this host's files. The step is judged, and not its pins,
/// since an image's lock may come from anybody.
bool needs_the_host(const Step& step, const Lock& lock);

}  // namespace graft
