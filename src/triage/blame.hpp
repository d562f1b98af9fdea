#pragma once

#include "triage/criterion.hpp"
#include "triage/night_recipe.hpp"

namespace graft {

enum class Cause : std::uint8_t { Unknown, None, Commit, Base, Dependency, Recipe, Check, Runner };

constexpr std::string_view to_string(Cause cause) {
    constexpr std::array kNames{"unknown",    "none",   "commit", "base",
                                "dependency", "recipe", "check",  "runner"};
    return kNames.at(static_cast<std::size_t>(cause));
}

struct Blame {
    Cause cause = Cause::Unknown;
    std::string explanation;
    /// This commit was seen to be bad in turn with its parent, which was good.
    std::optional<LoggedCommit> first_bad;
    /// Otherwise, the commits among which the fault may lie.
    std::vector<LoggedCommit> suspects;
    /// The address of their repository, for links.
    std::string repository;
};

struct BlameRequest {
    BuildRecord night;
    Suite suite;
    std::optional<GivenRecipe> recipe;
    /// The record of the last good image. If that image is gone, its commit is all there is.
    std::optional<BuildRecord> good;
    std::string good_commit;
    Criterion criterion;
    std::size_t repeats = 3;
    fs::path directory;
    TrialSettings trials;
};

/// Finds what made a confirmed fault, by building the night with parts of the last good one. An
/// error that ends the search becomes the explanation of an unknown cause.
Blame find_blame(const BlameRequest& request, Workspace& workspace);

}  // namespace graft
