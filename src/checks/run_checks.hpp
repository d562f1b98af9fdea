#pragma once

#include "checks/results_directory.hpp"
#include "checks/runner/check_runner.hpp"
#include "checks/selection.hpp"

namespace graft {

struct CheckOptions {
    Selection selection;
    /// Also runs the known-bad cells. Their failures do not gate.
    bool retry_known_bad = false;
};

/// Runs the chosen cells in order, and fills in `results`, which it does not write.
void run_checks(Suite suite, const CheckOptions& options, const RunnerMaker& make_runner,
                const ResultsDirectory& directory, Results& results, Workspace& workspace);

}  // namespace graft
