#pragma once

#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"

namespace graft {

/// Enters a sandbox and only then opens the workspace, whose threads would make that impossible.
class SandboxedWorkspace : NonMovable {
public:
    /// Without a mapping, no sandbox is entered.
    SandboxedWorkspace(std::optional<IdMapping> mapping, const fs::path& home, Reporter& reporter)
        : sandbox_(mapping ? std::optional(Sandbox::enter(*mapping)) : std::nullopt),
          workspace_(home, reporter) {}

    [[nodiscard]] const std::optional<Sandbox>& sandbox() const { return sandbox_; }
    [[nodiscard]] Workspace& workspace() { return workspace_; }

private:
    std::optional<Sandbox> sandbox_;
    Workspace workspace_;
};

}  // namespace graft
