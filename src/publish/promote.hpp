#pragma once

#include "checks/candidate.hpp"
#include "checks/verdict.hpp"

namespace graft {

struct Promotion {
    Verdict verdict;
    /// Those that now name the image; none unless it passed.
    std::vector<std::string> tags;
};

/// `force` lifts the rules for tags, and never the need for results.
Promotion promote(const Candidate& stage, const std::vector<Results>& results, bool force,
                  Workspace& workspace);

}  // namespace graft
