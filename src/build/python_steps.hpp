#pragma once

#include "build/plan.hpp"
#include "layers/python/project_set.hpp"
#include "layers/python/wheel.hpp"

namespace graft {

/// Finds the interpreter that a step names, or else the image's default one.
PythonEnvironment python_for(const std::string& interpreter, const MergedView& files,
                             const ImageConfig& config, BuildRules rules);

/// Finds the projects on that Python's path, as a container of the image would have it.
ProjectSet projects_for(const PythonEnvironment& python, const MergedView& files,
                        const ImageConfig& config);

/// `kind` starts the line for the image's history. The result refers to `install`.
PlannedStep plan_installing(std::string_view kind, std::vector<Wheel> wheels,
                            const InstallSettings& install, Workspace& workspace);

}  // namespace graft
