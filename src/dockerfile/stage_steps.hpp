#pragma once

#include "dockerfile/variables.hpp"

namespace graft {

/// What a stage hands on to those that start from it.
struct StageScope {
    ImageConfig config;
    /// ARGs that no later ENV has replaced.
    EnvList arguments;
};

/// Gives the number of the stage or image that a `--from` names.
using SourceFinder = std::function<std::size_t(const std::string&)>;

/// Turns a stage's instructions into steps, and moves `scope` on to the stage's end.
std::vector<Step> steps_of_stage(const std::vector<Instruction>& instructions, StageScope& scope,
                                 BuildArguments& arguments, const SourceFinder& find_source);

}  // namespace graft
