#pragma once

#include "checks/candidate.hpp"
#include "checks/verdict.hpp"
#include "triage/regression_gate.hpp"

namespace graft {

struct Promotion {
    Verdict verdict;
    /// A regression that no rerun looked at holds every tag back.
    RegressionVerdict regressions;
    /// The tags that now name the image; none unless the verdict is a pass.
    Strings tags;
};

/// `force` lifts the rules for tags, and never the need for results.
Promotion promote(const Candidate& candidate, const std::vector<Results>& results,
                  const std::optional<RegressionGate>& gate, bool force, Workspace& workspace);

}  // namespace graft
