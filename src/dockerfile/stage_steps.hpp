#pragma once

#include "dockerfile/dockerfile.hpp"
#include "dockerfile/instruction_scope.hpp"
#include "dockerfile/variables.hpp"

namespace graft {

/// What a stage hands on to those that start from it.
struct StageScope {
    ImageConfig config;
    /// ARGs that no later ENV has replaced.
    EnvList arguments;
};

/// Turns a stage into steps, after those of its base's triggers, and moves `scope` on to its end.
std::vector<Step> steps_of_stage(const Dockerfile::Stage& stage, StageScope& scope,
                                 BuildArguments& arguments, const OriginFinder& find_origin);

}  // namespace graft
