#pragma once

#include "report/report.hpp"
#include "report/rerun/finding.hpp"
#include "report/rerun/trial.hpp"

namespace graft {

struct RerunRequest {
    Results results;
    Suite suite;
    History history;
    /// The comparison of `results` with `history`.
    Report report;
    /// Replaces each cell's last good image. Cells with no baseline are then rerun too.
    std::optional<Location> against;
    Selection selection;
    std::size_t repeats = 3;
    bool profile = false;
    /// Each cell gets a subdirectory here.
    fs::path directory;
};

struct RerunCell {
    std::string label;
    Finding finding = Finding::Noise;
    std::string reason;
    std::string good_image;
    std::vector<CheckStatus> statuses;
    std::map<std::string, Samples> measurements;
    /// The directory of the profiled run.
    std::string profile;
};

/// Reruns each failed or regressed cell, in turn with the last good image. An error in one cell
/// does not stop the others.
std::vector<RerunCell> rerun(const RerunRequest& request, const Sandbox& sandbox,
                             Workspace& workspace);

void to_json(nlohmann::json& json, const RerunCell& cell);

}  // namespace graft
