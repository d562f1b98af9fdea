#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "runtime/container_spec.hpp"
#include "runtime/root_filesystem.hpp"

namespace graft {

struct ContainerExit {
    /// Absent if the command never started or did not end in time.
    std::optional<int> status;
    bool timed_out = false;
    /// Why it never started, in the runtime's words.
    std::string start_failure;
};

/// Runs a command under runc, with no input. When this returns or throws, no process is left.
ContainerExit run_container(const ContainerSpec& spec, const RootFilesystem& root, Sink& output,
                            std::optional<std::chrono::seconds> timeout, const fs::path& scratch);

}  // namespace graft
