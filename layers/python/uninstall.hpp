#pragma once

#include "layers/change/change_set.hpp"
#include "layers/python/claims.hpp"
#include "layers/python/environment.hpp"

namespace graft {

/// What an uninstall found beyond the files that the project listed.
struct Removal {
    /// The modules that were compiled into the project's directories, and were removed too.
    Strings compiled;
    /// The other files in those directories that no project lists, which stay.
    std::vector<ImagePath> remaining;
    /// The listed files that are outside the environment's prefix, and so stay.
    Strings outside;
};

/// Removes the installations of one project: from a wheel, an egg, or editable in either style.
/// Bytecode and emptied directories go too.
///
/// `others` has the claims of every other project. What they list stays, and what was compiled into
/// the project's directories goes. If it is null, just the listed files go, as with pip.
Removal uninstall(const std::vector<InstalledProject>& installations,
                  const PythonEnvironment& python, const Claims* others, ChangeSet& changes);

}  // namespace graft
