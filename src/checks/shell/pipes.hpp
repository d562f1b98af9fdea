#pragma once

#include "checks/runner/check_runner.hpp"

namespace graft {

/// Rewrites a command's shell text so that a pipeline fails if any of its commands does, unless
/// SIGPIPE ended that command. The runner's bash stands in for a shell that has no `pipefail`.
/// Throws if there is a pipe that cannot be made strict.
CheckCommand with_strict_pipes(CheckCommand command, CheckRunner& runner);

}  // namespace graft
