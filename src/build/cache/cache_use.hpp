#pragma once

#include "build/build.hpp"
#include "build/schedule.hpp"

// What a build does about `--cache-from` and `--cache-to`.
namespace graft {

/// Schedules the stages, and fetches the indexes of the restored layers that will be used.
std::vector<StageTask> resume_from_caches(const PinnedRecipe& pinned, const StepKeys& keys,
                                          const BuildOptions& options, Workspace& workspace);

/// Call this before any long work, so that a wrong login costs seconds.
void prove_caches_writable(const std::vector<CacheDestination>& destinations, Workspace& workspace);

/// The last of `stages` is the final image.
void write_caches(const std::vector<StageResult>& stages,
                  const std::vector<CacheDestination>& destinations, Workspace& workspace);

}  // namespace graft
