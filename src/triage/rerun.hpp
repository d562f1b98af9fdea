#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/report.hpp"
#include "triage/finding.hpp"
#include "triage/trial.hpp"

namespace graft {

/// A cell that failed or regressed.
struct Suspicion {
    CheckResult row;
    bool has_failed = false;
    /// The worst comes first.
    std::vector<Comparison> measurements;
    std::optional<Origin> last_good;
    /// What the history says of a failure.
    TrackRecord record;

    [[nodiscard]] bool is_among(const Selection& selection) const {
        return selection.selects({.name = row.name, .cell = row.cell, .fields = row.fields});
    }
};

/// `report` compares `results` with `history`. With `takes_new`, a measurement that has no baseline
/// is in doubt too.
std::vector<Suspicion> find_suspicions(const Results& results, const Report& report,
                                       const History& history, bool takes_new);

struct RerunRequest {
    Suite suite;
    NamedImage suspect;
    /// Set if the suspect was built again and got another digest, so that its passing proves
    /// nothing.
    bool is_stand_in = false;
    /// Replaces each cell's last good image.
    std::optional<NamedImage> against;
    std::size_t repeats = 3;
    bool profile = false;
    /// Each cell gets a subdirectory here.
    fs::path directory;
    /// Its `jobs` is how many cells run at once.
    TrialSettings trials;
};

struct RerunCell {
    std::string label;
    Finding finding = Finding::Noise;
    std::string reason;
    std::optional<NamedImage> good;
    std::vector<Trial> of_suspect;
    std::vector<Trial> of_good;
    std::map<std::string, Samples> measurements;
    /// The directory of the profiled run.
    std::string profile;

    [[nodiscard]] std::vector<CheckStatus> statuses(const std::vector<Trial>& trials) const;
};

/// Reruns each cell in turn with the last good image. An error in one cell does not stop the
/// others.
std::vector<RerunCell> rerun(const std::vector<Suspicion>& suspicions, const RerunRequest& request,
                             Workspace& workspace);

void to_json(nlohmann::json& json, const RerunCell& cell);

}  // namespace graft
