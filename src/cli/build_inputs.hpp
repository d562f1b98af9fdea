#pragma once

#include "cli/inputs.hpp"

// Turns the flags that `build` has in common with Docker's into the program's own types.
namespace graft {

/// The recipe that is just a Dockerfile, if the arguments name a context. Throws if they mix flags
/// for the two.
std::optional<Recipe> dockerfile_recipe_from(const Arguments& arguments);

/// Without a sandbox.
CommandOptions command_options_from(const Arguments& arguments);

/// A sandbox must be entered before the first thread, and so before a Dockerfile is known to have a
/// RUN. For one that has none, it is no error if that fails.
class EarlySandbox {
public:
    /// `checks` are those that will run here.
    EarlySandbox(const Recipe& outline, const Suite& checks);

    /// Throws if there is none, and the build needs one after all.
    [[nodiscard]] std::optional<Sandbox> for_build(const PinnedRecipe& pinned) const;

private:
    std::optional<Sandbox> sandbox_;
    std::exception_ptr refusal_;
};

}  // namespace graft
