#pragma once

#include "build/run/bytecode.hpp"
#include "build/stage.hpp"

namespace graft {

struct StageCommand {
    const Pinned<RunStep>* pinned = nullptr;
    std::string where;
    /// The label for the bar of the layer.
    std::string label;
    /// Set if the command only compiles a wheel's sources.
    const BytecodeJob* bytecode = nullptr;
    /// Gives the merged view of the stage's layers, once the command may start. It is not called
    /// for a cached command.
    std::function<MergedView()> prepare;
};

struct CommandLayer {
    /// Absent if the command changed nothing.
    std::optional<Layer> layer;
    /// A hash of the stage's lineage and of all else that the command depends on.
    Digest key;
    /// Whether the result came from the cache, so that the command did not run.
    bool is_reused = false;
};

/// Takes the command's result from the store's cache, or else runs it on the stage's layers.
CommandLayer run_or_reuse(const StageCommand& command, const StageResult& stage,
                          const StageOptions& options, Workspace& workspace);

}  // namespace graft
