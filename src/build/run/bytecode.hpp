#pragma once

#include "build/run/command.hpp"

namespace graft {

/// Compiles the Python sources that a step has added, with the image's own interpreter.
class BytecodeJob : NonMovable {
public:
    BytecodeJob(const ImagePath& interpreter, const ChangeSet& installed, const fs::path& scratch);

    [[nodiscard]] const RunStep& step() const { return step_; }
    /// The command reads its list of files from this volume.
    [[nodiscard]] Volume list() const;

    /// Takes the bytecode alone from what the command changed, with its sources' owner and the time
    /// of new files.
    void collect(const LayerMembers& changed, ChangeSet& changes) const;

private:
    RunStep step_;
    TempPath list_;
    Owner owner_;
};

}  // namespace graft
