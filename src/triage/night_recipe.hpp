#pragma once

#include "checks/results.hpp"
#include "resolve/resolve.hpp"
#include "triage/build_changes.hpp"
#include "triage/trial.hpp"

namespace graft {

/// The recipe that a command line names, with its parameters.
struct GivenRecipe {
    RecipeFile file;
    ResolveOptions options;
};

/// The parts of a night's build that are exchanged.
struct Exchange {
    /// Maps a commit of the night to the one that takes its place.
    CommitMap commits;
    std::optional<LockedBase> base;
};

/// The record of such a build does not say where those files were, so only its recipe can.
bool took_local_files(const BuildRecord& record);

/// Resolves a night's build again. Whatever is not exchanged, and does not follow from what is,
/// stays as the night's lock has it.
class NightRecipe {
public:
    /// Without `given`, the recipe is the one that the record carries, and the checks are `suite`.
    /// Throws if that recipe needs the building host, or if the given one is not the night's.
    NightRecipe(BuildRecord record, Suite suite, const std::optional<GivenRecipe>& given);

    [[nodiscard]] const BuildRecord& record() const { return record_; }
    /// Only a recipe as it was written knows which downloads follow from a commit.
    [[nodiscard]] bool is_as_written() const { return is_as_written_; }

    /// Throws if this recipe cannot be built at other commits of the source.
    [[nodiscard]] Upstream upstream_of(const MovedSource& source) const;

    [[nodiscard]] ResolvedRecipe resolve(const Exchange& exchange, Workspace& workspace) const;

private:
    void find_commit_parameters();
    [[nodiscard]] std::optional<LockedInput> amend_input(Input& input,
                                                         const Exchange& exchange) const;
    void amend_recipe(Recipe& recipe, const Exchange& exchange) const;

    BuildRecord record_;
    Suite suite_;
    bool is_as_written_;
    GivenRecipe recipe_;
    /// The night's commit for each parameter that selects one.
    Parameters commit_parameters_;
    /// The recipe as the night expanded it.
    Recipe expanded_;
};

/// Finds the results' image, or else builds it again from their lock. If the build runs a command,
/// the image may have another digest, which a warning says.
NamedImage image_of_results(const Results& results, const std::optional<GivenRecipe>& recipe,
                            const BuildOptions& options, Workspace& workspace);

}  // namespace graft
