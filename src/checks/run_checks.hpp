#pragma once

#include <vector>

#include "checks/results.hpp"
#include "recipe/recipe.hpp"
#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"

namespace graft {

/// Runs all of a recipe's checks in order, each in a fresh container, as the image's user and with
/// its environment. A check that fails is a result, not an error.
std::vector<CheckResult> run_checks(const Recipe& recipe, const Image& image,
                                    const ResultsDirectory& directory, const Sandbox& sandbox,
                                    Workspace& workspace);

/// The id mapping that these checks need, without root.
IdMapping mapping_for_checks(const Recipe& recipe);

}  // namespace graft
