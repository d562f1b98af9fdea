#pragma once

#include "recipe/checks/suite.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// Masks the values of `secrets`, variables that look secret, and logins and signatures in URLs.
Check masked(Check check, const Secrets& secrets);
ContainerSettings masked(ContainerSettings container, const Secrets& secrets);

/// Adds the secrets that the settings hold without declaring them, if they are long enough to be
/// hidden wherever they turn up.
void add_undeclared_secrets(Suite suite, Secrets& secrets);

/// Throws if the settings hold a password or a token, since stage.json cannot mask them.
void require_no_secret_in(Suite suite);

/// Whether masking has removed a value that the check needs in order to run.
bool lacks_a_secret(Check check, ContainerSettings container);

}  // namespace graft
