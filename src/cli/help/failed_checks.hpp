#pragma once

#include "checks/results.hpp"
#include "cli/commands.hpp"
#include "recipe/recipe_file.hpp"

namespace graft {

/// What a command says when its checks did not pass.
struct CheckFailure {
    Strings problems;
    /// The end of the message, such as "; no tag was moved".
    std::string_view consequence;
    std::string hint;
    /// Null if the command line names no recipe.
    const RecipeOutline* recipe = nullptr;
};

/// Like `report_problems`, but names a missing GPU once for all checks, with the ways around it.
ExitStatus report_failed_checks(CheckFailure failure, const Results& results, Console& console);

}  // namespace graft
