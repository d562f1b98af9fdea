#pragma once

#include "checks/results_directory.hpp"
#include "checks/selection.hpp"
#include "checks/subject.hpp"

namespace graft {

struct CheckOptions {
    Selection selection;
    /// Also runs the known-bad cells. Their failures do not gate.
    bool retry_known_bad = false;
    /// How many cells may run at once. More than one also says that the caller may be running
    /// others.
    std::size_t jobs = 1;
    /// Other directories of results, which like the run's own are never copied for a mount.
    std::vector<fs::path> own_paths;
};

/// Starts the chosen cells in order, and fills in `results`, which it does not write.
void run_checks(Suite suite, const CheckOptions& options, const CheckSubject& subject,
                const ResultsDirectory& directory, Results& results, Workspace& workspace);

}  // namespace graft
