#pragma once

#include "build/build.hpp"
#include "report/rerun/trial.hpp"
#include "resolve/resolve.hpp"

namespace graft {

struct CommitRange {
    /// The recipe's parameter that takes a commit.
    std::string parameter;
    std::string good;
    std::string bad;
    /// If the URL is empty, the repository is the one whose commit the parameter selects.
    std::string repository;
};

/// Lists full commit ids, from the good commit to the bad one along first parents.
Strings commits_in(const CommitRange& range, const RecipeFile& file, Parameters parameters,
                   Workspace& workspace);

struct BisectRequest {
    CommitRange range;
    ResolveOptions resolve;
    /// The build options must have a sandbox.
    BuildOptions build;
    Selection selection;
    ToleranceOverrides tolerances;
    std::size_t repeats = 1;
    /// Each commit's results are written here, and reused by a later run of the same build.
    fs::path directory;
};

enum class CommitVerdict : std::uint8_t { Good, Bad, Skipped };
std::string_view to_string(CommitVerdict verdict);

struct BisectStep {
    std::string commit;
    CommitVerdict verdict = CommitVerdict::Skipped;
    std::string reason;
};

struct Bisection {
    std::string last_good;
    /// The first bad commit is one of the suspects. All but the last could not be tried.
    Strings suspects;
    std::vector<BisectStep> steps;
};

/// Tries both ends first, to learn what is "bad": a failing cell, or else the worst measurement.
Bisection bisect(const RecipeFile& file, const BisectRequest& request, Workspace& workspace);

}  // namespace graft
