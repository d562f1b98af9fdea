#pragma once

#include "audit/inventory.hpp"
#include "registry/image_config.hpp"

namespace graft {

/// Adds what a shell script of the image would set, if there is such a file. Nothing is run: only
/// lines such as `export NAME=VALUE` count, whatever surrounds them, unless they run a command.
EnvList with_variables_of_script(EnvList env, const ImagePath& script, const Inventory& image);

}  // namespace graft
