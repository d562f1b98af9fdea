#pragma once

#include "checks/candidate.hpp"
#include "checks/verdict.hpp"

namespace graft {

struct Promotion {
    Verdict verdict;
    /// The tags that now name the image; none unless the verdict is a pass.
    Strings tags;
};

/// `force` lifts the rules for tags, and never the need for results.
Promotion promote(const Candidate& candidate, const std::vector<Results>& results, bool force,
                  Workspace& workspace);

}  // namespace graft
