#pragma once

#include "build/run/command.hpp"
#include "build/stage_result.hpp"

namespace graft {

/// All that a failed command leaves behind.
struct FailedCommand {
    std::string where;
    /// The image that the stage started from, and the stage as the command found it.
    const Image* base = nullptr;
    StageResult before;
    CommandRemains remains;
    /// The directory holds the command's changes.
    TempPath directory;
};

/// Makes an image of the files as the command left them, with its user, directory and variables.
Image image_of_failure(const FailedCommand& failed, Workspace& workspace);

}  // namespace graft
