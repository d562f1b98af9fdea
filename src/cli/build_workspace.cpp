#include "cli/build_workspace.hpp"

#include "checks/runner/check_runner.hpp"

namespace graft {

BuildWorkspace::BuildWorkspace(const RecipeOutline& outline, Reporter& reporter) {
    const auto open = [&](std::optional<IdMapping> mapping) {
        opened_ = std::make_unique<SandboxedWorkspace>(mapping, Store::default_home(), reporter);
    };
    if (outline.suite.runs_commands()) {
        open(mapping_for_checks(outline.suite));
    } else if (outline.has_command_step) {
        open(IdMapping::Widest);
    } else if (!outline.has_dockerfile) {
        open(std::nullopt);
    } else {
        try {
            open(IdMapping::Widest);
        } catch (const Error&) {
            refusal_ = std::current_exception();
            open(std::nullopt);
        }
    }
}

std::optional<Sandbox> BuildWorkspace::sandbox_for(const PinnedRecipe& pinned) const {
    if (refusal_ && pinned.runs_commands()) {
        std::rethrow_exception(refusal_);
    }
    return opened_->sandbox();
}

}  // namespace graft
