#pragma once

#include "build/run/command.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

/// The keys of each stage's steps. A config step has none, and neither has a step that must always
/// be done, or any step after that.
using StepKeys = std::vector<std::vector<std::optional<Digest>>>;

/// A step's key covers its base and all steps before it, with their sources and the stages that
/// they use. It does not cover what a command wrote, so it is known before anything is built or
/// fetched.
StepKeys key_steps(const PinnedRecipe& pinned, const CommandOptions& options);

}  // namespace graft
