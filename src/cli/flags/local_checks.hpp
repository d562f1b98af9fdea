#pragma once

#include "cli/flags/shared.hpp"
#include "resolve/pinned_recipe.hpp"
#include "runtime/sandbox.hpp"

namespace graft {

/// `build --check`, with the flags that go with it.
class LocalChecks : NonMovable {
public:
    explicit LocalChecks(CommandLine& line);

    [[nodiscard]] bool is_wanted() const { return is_wanted_; }
    [[nodiscard]] const std::string& directory() const { return directory_; }
    /// Call this after parsing. It discards an earlier run's result, so that no failure leaves that
    /// to pass for this one's.
    void begin() const;
    void require_matches(const Suite& suite) const {
        options_.selection.require_matches(suite.checks);
    }
    /// Runs the checks and writes their results.
    Results run(const Suite& suite, const Image& image, const std::string& name,
                const PinnedRecipe& pinned, const std::optional<Sandbox>& sandbox,
                Workspace& workspace) const;

private:
    const CommandLine* line_;
    bool is_wanted_ = false;
    CheckOptions options_;
    std::string directory_;
};

}  // namespace graft
