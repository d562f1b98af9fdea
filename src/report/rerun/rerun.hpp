#pragma once

#include "report/report.hpp"
#include "report/rerun/finding.hpp"
#include "report/rerun/trial.hpp"

namespace graft {

struct RerunRequest {
    Results results;
    Suite suite;
    History history;
    /// The results against that.
    Report report;
    /// In place of each cell's last good image. Cells with no baseline are then measured against it
    /// too.
    std::optional<Location> against;
    Selection selection;
    std::size_t repeats = 3;
    bool profile = false;
    /// Each cell gets a directory in it.
    fs::path directory;
};

struct RerunCell {
    std::string label;
    Finding finding = Finding::Noise;
    std::string reason;
    /// Empty if there was none.
    std::string good_image;
    std::vector<CheckStatus> statuses;
    /// By name.
    std::map<std::string, Samples> measurements;
    /// Where the profiled run's files are.
    std::string profile;
};

/// Runs each failed or regressed cell again, in turn with the last good image. One's trouble does
/// not stop the others.
std::vector<RerunCell> rerun(const RerunRequest& request, const Sandbox& sandbox,
                             Workspace& workspace);

void to_json(nlohmann::json& json, const RerunCell& cell);

}  // namespace graft
