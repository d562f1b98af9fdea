#pragma once

#include "cli/command_line.hpp"
#include "recipe/recipe.hpp"

namespace graft {

/// The flags of `build` that only a Dockerfile takes.
class DockerfileFlags : NonMovable {
public:
    explicit DockerfileFlags(CommandLine& line);

    /// Whether the operand is a context, and not a recipe. Throws for a recipe with any of the
    /// flags.
    [[nodiscard]] bool is_context(const std::string& operand) const;
    /// Gives the recipe that is just the Dockerfile. `nothing` is an empty directory, which is the
    /// context if the operand is "-".
    [[nodiscard]] Recipe recipe_for(const std::string& operand, bool prefers_local,
                                    const fs::path& nothing) const;
    static std::string name_for(const std::string& operand);

private:
    const CommandLine* line_;
    std::string file_;
    DockerfileBase base_;
    ConfigEdit labels_;
};

}  // namespace graft
