#pragma once

#include "recipe/recipe_file.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

struct ResolveOptions {
    /// `--set`
    Parameters parameters;
    /// If there is one, it answers for every input, ref and URL, and local files must match it.
    std::optional<Lock> lock;
    /// This machine's, if absent.
    std::optional<Platform> platform;
    /// The results and the lock file. Like the store, they are never taken as sources.
    std::vector<fs::path> own_paths;
    /// Whether the lock is to be kept, so that its pins must hold beyond this run.
    bool is_for_later = false;
    /// Older ones are for building an image again.
    BuildRules rules = kCurrentRules;
};

/// The values that a recipe's parameters have with these options: the lock's, if there is one.
/// Throws if `--set` contradicts it.
Parameters parameters_for(const RecipeFile& file, const ResolveOptions& options);

/// With its catalogues read. That answers the recipe's inputs if it uses any, and pins nothing
/// else.
Suite resolve_suite(const RecipeFile& file, const ResolveOptions& options, Workspace& workspace);

/// Downloads no layer and no artifact. Its suite is only an outline.
PinnedRecipe resolve_recipe(const RecipeFile& file, const ResolveOptions& options,
                            Workspace& workspace);

/// For one with nothing to look up: that which an image carries, or one that is just a Dockerfile.
PinnedRecipe pin_recipe(const Recipe& recipe, const ResolveOptions& options, Workspace& workspace);

}  // namespace graft
