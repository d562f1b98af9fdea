#pragma once

#include "dockerfile/instruction_scope.hpp"
#include "recipe/step.hpp"

namespace graft {

/// Parses the value of one `RUN --mount`, which still has its variables, and adds it to the step.
void add_run_mount(std::string_view text, const InstructionScope& scope, RunStep& step);

}  // namespace graft
