#pragma once

#include "dockerfile/instruction.hpp"
#include "dockerfile/instruction_scope.hpp"
#include "recipe/step.hpp"

namespace graft {

/// Translates a COPY or an ADD. Each URL and each git repository gets a step of its own.
std::vector<AddStep> copy_steps(const Instruction& copy, const InstructionScope& scope);

/// Throws for what `copy_steps` would refuse in the sources, which must have no variables.
void require_right_sources(const Instruction& copy);

bool is_remote_source(std::string_view source);

}  // namespace graft
