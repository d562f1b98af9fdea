#pragma once

#include "recipe/checks/suite.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

// Settings as a result shows them: without the values of `secrets`, of variables that look secret,
// and of logins and signatures in URLs. A parameter may have brought any of those in.

Check masked(Check check, const Secrets& secrets);
ContainerSettings masked(ContainerSettings container, const Secrets& secrets);

/// Adds the secrets that the settings hold without declaring them, if they are long enough to be
/// hidden wherever they turn up.
void add_undeclared_secrets(const Suite& suite, Secrets& secrets);

/// Throws if the settings hold a password or a token. A stage must have them whole, and travels as
/// a CI artifact.
void require_no_secret_in(const Suite& suite);

/// Whether a result has lost a value that the check needs in order to run.
bool lacks_a_secret(const Check& check, const ContainerSettings& container);

}  // namespace graft
