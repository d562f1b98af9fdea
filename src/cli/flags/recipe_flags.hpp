#pragma once

#include "checks/candidate.hpp"
#include "cli/flags/shared.hpp"
#include "resolve/resolve.hpp"

namespace graft {

/// A recipe with the options that go with it. No server has been asked anything yet.
struct RecipeRequest {
    RecipeFile file;
    ResolveOptions options;
    RecipeOutline outline;

    /// The suite for an image that exists. The inputs in its record count, and not today's.
    [[nodiscard]] Suite suite_for(const std::optional<BuildRecord>& record,
                                  Workspace& workspace) const;
};

/// The recipe that a command names, with `--set`, `--lock` and `--platform`.
struct RecipeFlags : NonMovable {
    static constexpr std::string_view kHelp = "A shipped recipe, or a file ending in .yaml or .yml";
    static constexpr std::string_view kOperandHelp =
        "A shipped recipe, or a file ending in .yaml or .yml (default: graft.yaml)";

    /// The command declares `name` itself, as an operand or as `--recipe`.
    explicit RecipeFlags(CommandLine& line);

    /// Declares `name` as an operand that `./graft.yaml` stands in for.
    void declare_operand(CommandLine& line, std::string_view help = kOperandHelp);

    [[nodiscard]] RecipeRequest load(const fs::path& results = kDefaultResults) const;
    [[nodiscard]] RecipeRequest request_for(RecipeFile file,
                                            const fs::path& results = kDefaultResults) const;
    /// Throws if flags for a recipe were given too, since a stage has its checks.
    [[nodiscard]] Candidate load_stage(const std::string& file) const;

    [[nodiscard]] bool has_set_or_lock() const { return !parameters.empty() || !lock.empty(); }
    /// Throws if `--set` or `--lock` came without a recipe.
    void refuse_strays() const;

    std::string name;
    Parameters parameters;
    std::string lock;
    std::optional<Platform> platform;

private:
    [[nodiscard]] std::string parameter_help(const Strings& operands) const;

    bool has_default_ = false;
};

RecipeFile recipe_file_named(const std::string& name);

/// `source` names the recipe or stage that the suite is from.
void require_checks(const Suite& suite, const std::string& source);

}  // namespace graft
