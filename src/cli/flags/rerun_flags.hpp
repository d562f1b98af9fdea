#pragma once

#include "cli/flags/night_flags.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/shared.hpp"
#include "triage/night_recipe.hpp"

namespace graft {

/// The recipe with which a night is built again: that of --recipe, or else ./graft.yaml if the
/// night took local files and had the same steps and checks.
std::optional<GivenRecipe> recipe_of_night(const Results& night, const RecipeFlags& flags,
                                           const fs::path& results, Reporter& reporter);

/// What `rerun` and `triage` share: the night, its recipe, and how its cells run again.
struct RerunFlags : NonMovable {
    explicit RerunFlags(CommandLine& line);

    /// Call this after parsing. It reads the recipe, if one is named.
    void begin();

    /// A history that is not there is a warning, since the failures can still be run again.
    [[nodiscard]] History earlier_nights(Reporter& reporter) const;

    /// The checks as far as they are known before any server is asked, which decides the sandbox.
    [[nodiscard]] Suite outline_for(const Results& night) const;
    /// Throws if a chosen check needs a secret that only the recipe has.
    [[nodiscard]] Suite suite_for(const Results& night, Workspace& workspace) const;

    [[nodiscard]] std::optional<NamedImage> good_image(Workspace& workspace) const;
    [[nodiscard]] TrialSettings trials_in(const Sandbox& sandbox) const;

    RecipeFlags recipe;
    NightFlags comparison;
    PullFlag pull;
    std::string against;
    std::size_t repeats = 3;
    std::string results;
    TrialSettings trials;
    std::optional<RecipeRequest> request;
};

}  // namespace graft
