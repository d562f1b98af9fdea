#pragma once

#include "build/build.hpp"
#include "report/rerun/commit_range.hpp"
#include "report/rerun/trial.hpp"

namespace graft {

struct BisectRequest {
    CommitRange range;
    ResolveOptions resolve;
    /// With a sandbox.
    BuildOptions build;
    Selection selection;
    ToleranceOverrides tolerances;
    std::size_t repeats = 1;
    /// Each commit's results go in here, and are taken from here when they still fit.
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
    /// The first bad commit is among these. All but the last could not be tried.
    std::vector<std::string> suspects;
    std::vector<BisectStep> steps;
};

/// Tries both ends first, to learn what "bad" is: a cell that fails, or else the measurement that
/// got worst.
Bisection bisect(const RecipeFile& file, const BisectRequest& request, Workspace& workspace);

}  // namespace graft
