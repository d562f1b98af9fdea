#pragma once

#include <set>
#include <string>

#include "layers/change/change_set.hpp"
#include "layers/python/claims.hpp"
#include "layers/python/environment.hpp"
#include "support/progress.hpp"

namespace graft {

/// What an uninstall found beyond the files that the project listed.
struct Removal {
    /// Modules that were compiled into its directories after it was installed. They are gone too.
    std::vector<std::string> compiled;
    /// The other files in its directories that no project lists. They stay.
    std::vector<ImagePath> remaining;
    /// Listed by the project, but outside the environment's prefix, and so left alone.
    std::vector<std::string> outside;
};

/// Removes the installations of one project: from a wheel, an egg, or editable in either style.
/// Bytecode and emptied directories go too.
///
/// `others` has the claims of every other project. What they list stays, and what was compiled into
/// the project's directories goes. If it is null, just the listed files go, as with pip.
Removal uninstall(const std::vector<InstalledProject>& installations,
                  const PythonEnvironment& python, const Claims* others, ChangeSet& changes);

}  // namespace graft
