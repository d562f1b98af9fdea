#pragma once

#include "checks/results_directory.hpp"
#include "checks/runner/check_runner.hpp"
#include "checks/selection.hpp"

namespace graft {

struct CheckOptions {
    Selection selection;
    /// Runs known-bad cells, whose failure then does not gate.
    bool retry_known_bad = false;
};

/// Runs the chosen cells in order, and fills in `results`, which it does not write.
void run_checks(Suite suite, const CheckOptions& options, const RunnerMaker& sites,
                const ResultsDirectory& directory, Results& results, Workspace& workspace);

}  // namespace graft
