#pragma once

#include <set>
#include <string>

#include "layers/change/change_set.hpp"
#include "layers/python/environment.hpp"
#include "support/progress.hpp"

namespace graft {

/// What an uninstall did, and what it had to leave.
struct Removal {
    /// Normalised.
    std::string project;
    bool was_installed = false;
    std::set<ImagePath> removed;
    /// Files that remain in the project's directories.
    std::set<ImagePath> remaining;
    /// Listed by the project, but outside the environment's prefix, and so left alone.
    std::vector<std::string> outside;
};

/// Removes every installation of a project from the environment's own site directories: from a
/// wheel, an egg, or editable in either style. Bytecode and emptied directories go too.
Removal uninstall(std::string_view project, const PythonEnvironment& python, ChangeSet& changes);

/// Warns of files that were left behind, or that other projects have lost. Call it after any new
/// version is installed, which may bring some of them back.
void report_side_effects(const Removal& removal, const PythonEnvironment& python,
                         const MergedView& files, Reporter& reporter);

}  // namespace graft
