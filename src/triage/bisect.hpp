#pragma once

#include "triage/commit_range.hpp"
#include "triage/criterion.hpp"

namespace graft {

struct BisectRequest {
    CommitRange range;
    ResolveOptions resolve;
    TrialSettings trials;
    Selection selection;
    ToleranceOverrides tolerances;
    std::size_t repeats = 1;
    /// Each commit's results are written here.
    fs::path directory;
};

struct BisectStep {
    std::string commit;
    Judgement judgement;
};

struct Bisection {
    std::string last_good;
    /// The first bad commit is one of the suspects. All but the last could not be tried.
    std::vector<LoggedCommit> suspects;
    std::vector<BisectStep> steps;
    /// The address of the repository, for links.
    std::string repository;
};

/// Tries both ends first, to learn what is "bad": a failing cell, or else the worst measurement.
Bisection bisect(const RecipeFile& file, const BisectRequest& request, Workspace& workspace);

}  // namespace graft
