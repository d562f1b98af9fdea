#pragma once

#include "build/run/command.hpp"
#include "recipe/recipe_file.hpp"
#include "runtime/sandboxed_workspace.hpp"

namespace graft {

/// The workspace of a build, inside a sandbox if the build or its checks may need one.
///
/// A sandbox must be entered before the first thread, and so before a Dockerfile is known to have a
/// RUN, or a wheel to need pip. A failure to enter is therefore kept until a command turns up.
class BuildWorkspace {
public:
    /// The outline's checks are taken to run here.
    BuildWorkspace(const RecipeOutline& outline, Reporter& reporter);

    [[nodiscard]] Workspace& workspace() { return opened_->workspace(); }
    void lend_sandbox(CommandOptions& commands) const;

private:
    std::unique_ptr<SandboxedWorkspace> opened_;
    std::exception_ptr refusal_;
};

}  // namespace graft
