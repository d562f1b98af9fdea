#pragma once

#include "layers/python/environment.hpp"

namespace graft {

/// A sentence for each requirement of an installed project that is unmet in `after`, unless it was
/// just as unmet in `before`.
Strings newly_unmet_requirements(const PythonEnvironment& python, const MergedView& before,
                                 const MergedView& after);

}  // namespace graft
