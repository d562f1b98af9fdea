#pragma once

#include "checks/results_directory.hpp"
#include "triage/rerun.hpp"

// A confirmed regression in a cell that gates holds the floating tags back.

namespace graft {

struct RegressionGate {
    History history;
    ToleranceOverrides tolerances;
};

/// Reruns each gating cell that regressed, and records the findings in the results and their
/// directory.
void confirm_regressions(const RegressionGate& gate, RerunRequest request,
                         const ResultsDirectory& directory, Results& results, Workspace& workspace);

struct RegressionVerdict {
    /// A message for each regression that a rerun confirmed, or could not clear.
    Strings holds;
    /// The cells with a regression that no rerun looked at.
    Strings unexamined;
};

RegressionVerdict judge_regressions(const RegressionGate& gate,
                                    const std::vector<Results>& results);

}  // namespace graft
