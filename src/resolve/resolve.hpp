#pragma once

#include <functional>

#include "recipe/recipe_file.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

/// Changes to what a recipe asks for, by which an earlier night is built with one part exchanged.
struct Amendments {
    /// May edit the request, or answer it so that no server is asked.
    std::function<std::optional<LockedInput>(Input&)> input;
    std::function<void(Recipe&)> recipe;
};

struct ResolveOptions {
    Parameters parameters;
    /// If set, the lock answers for every input, ref and URL, and local files must match it.
    std::optional<Lock> lock;
    /// The default is this machine's platform.
    std::optional<Platform> platform;
    /// The results and the lock file. Like the store, they are never taken as sources.
    std::vector<fs::path> own_paths;
    /// Whether the lock is kept, so its pins must outlast this run.
    bool is_for_later = false;
    /// Older rules serve to build an old image again.
    BuildRules rules = kCurrentRules;
    Amendments amendments;
};

struct ResolvedRecipe {
    PinnedRecipe pinned;
    Suite suite;
};

/// The values that a recipe's parameters have with these options: the lock's, if there is one.
/// Throws if `--set` contradicts it.
Parameters parameters_for(const RecipeFile& file, const ResolveOptions& options);

/// What `${{ inputs.NAME.FIELD }}` gives for a lock's answer: a URL is whole, as the recipe has it.
InputFields fields_for_steps(const Input& input, InputFields locked);

/// Reads the suite and its catalogues. The recipe's inputs are resolved only if the suite uses any.
Suite resolve_suite(const RecipeFile& file, const ResolveOptions& options, Workspace& workspace);

/// Pins all that the build depends on, and downloads no layer and no artifact.
PinnedRecipe resolve_recipe(const RecipeFile& file, const ResolveOptions& options,
                            Workspace& workspace);

/// Does both of the above, so that the steps and the checks see the same inputs.
ResolvedRecipe resolve_with_suite(const RecipeFile& file, const ResolveOptions& options,
                                  Workspace& workspace);

/// Pins a recipe that has nothing to look up: one that an image carries, or just a Dockerfile.
PinnedRecipe pin_recipe(const Recipe& recipe, const ResolveOptions& options, Workspace& workspace);

}  // namespace graft
