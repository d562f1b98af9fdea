#include "cli/build_workspace.hpp"

#include "checks/runner/check_runner.hpp"

namespace graft {

BuildWorkspace::BuildWorkspace(const RecipeOutline& outline, Reporter& reporter) {
    const auto open = [&](std::optional<IdMapping> mapping) {
        opened_ = std::make_unique<SandboxedWorkspace>(mapping, Store::default_home(), reporter);
    };
    const std::vector<Step>& steps = outline.steps;
    if (std::ranges::any_of(steps, &Step::needs_a_gpu) &&
        mapping_for({.gpus = GpuRequest()}) == IdMapping::Single) {
        open(IdMapping::Single);
    } else if (outline.suite.runs_commands()) {
        open(mapping_for_checks(outline.suite));
    } else if (std::ranges::any_of(steps, &Step::runs_a_command)) {
        open(IdMapping::Widest);
    } else if (!outline.has_dockerfile && std::ranges::none_of(steps, &Step::requirements)) {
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

void BuildWorkspace::lend_sandbox(CommandOptions& commands) const {
    commands.sandbox = opened_->sandbox();
    commands.refusal = refusal_;
}

}  // namespace graft
