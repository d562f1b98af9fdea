#pragma once

#include "triage/blame.hpp"
#include "triage/rerun.hpp"

namespace graft {

/// One runner's results, and the checks to run them again by.
struct TriagedResults {
    Results results;
    Suite suite;
};

struct TriageRequest {
    std::vector<TriagedResults> runners;
    History history;
    NightSettings settings;
    std::optional<GivenRecipe> recipe;
    /// Replaces each cell's last good image.
    std::optional<NamedImage> against;
    std::size_t repeats = 3;
    /// The runs go here, and an interrupted triage of the same night goes on from them.
    fs::path directory;
    TrialSettings trials;
};

struct TriageFinding {
    std::string cell;
    std::string gpu;
    /// What the night saw.
    std::string symptom;
    Finding verdict = Finding::Error;
    Blame blame;
    /// The first night that had it.
    Origin since;
    fs::path log;
    /// The command that opens a shell in the cell.
    std::string repro;
};

/// Reruns each cell that failed or regressed, and finds the cause of what is confirmed. The gravest
/// finding comes first.
std::vector<TriageFinding> triage(const TriageRequest& request, Workspace& workspace);

}  // namespace graft
