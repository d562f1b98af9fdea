#pragma once

#include <optional>

#include "layers/change/change_set.hpp"
#include "layers/python/wheel.hpp"
#include "support/progress.hpp"

namespace graft {

/// Does what `pip install --no-deps --no-compile --force-reinstall` would do inside the image.
/// Without an owner, the files go to the owner of site-packages.
void install(const Wheel& wheel, const PythonEnvironment& python, std::optional<Owner> owner,
             ChangeSet& changes, Reporter& reporter);

}  // namespace graft
