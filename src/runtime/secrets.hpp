#pragma once

#include "registry/image_config.hpp"
#include "support/progress.hpp"

// Variables of the host that a command gets, and that nothing may show or store.
namespace graft {

/// Returns the named variables that are set, with their values.
EnvList secret_variables(const Strings& names);

void warn_of_unset_secrets(const Strings& names, Reporter& reporter);

}  // namespace graft
