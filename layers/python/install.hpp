#pragma once

#include "layers/change/source_tree.hpp"
#include "layers/content/spool.hpp"
#include "layers/python/wheel.hpp"

namespace graft {

/// The files that `pip install --no-deps --no-compile` would write, by their paths in the image.
/// Throws if the wheel does not fit the environment. Its new RECORD goes into `spool`.
SourceTree plan_installation(const Wheel& wheel, const PythonEnvironment& python,
                             const MergedView& files, Spool& spool);

}  // namespace graft
