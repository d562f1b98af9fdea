#pragma once

#include <map>

#include "build/build.hpp"
#include "checks/results.hpp"
#include "checks/selection.hpp"
#include "report/diff/image_diff.hpp"
#include "report/measurement.hpp"
#include "resolve/resolve.hpp"

namespace graft {

/// What all trials of one command share.
struct TrialSettings {
    /// The options must have a sandbox, which serves the checks too.
    BuildOptions build;
    /// More than one says that other trials run at the same time.
    std::size_t jobs = 1;
    /// Whether a trial that is in its directory already is taken as it is.
    bool resumes = false;
    /// The directories of results, which no mount copies.
    std::vector<fs::path> own_paths;
};

/// A run of some cells in one image. Cells are keyed by label, and measurements by name.
struct Trial {
    std::map<std::string, CheckResult> cells;
    std::map<std::string, Measurement> measurements;
    fs::path directory;

    /// Also writes the results into `directory`.
    static Trial run(const Suite& suite, const NamedImage& image, const fs::path& directory,
                     const TrialSettings& settings, Workspace& workspace);
    static Trial of(const Results& results);
};

/// The measurement's value in each of the trials that have it.
std::vector<double> values_in(const std::vector<Trial>& trials, const std::string& name);

/// A recipe's image, which is built only once a trial needs it.
class Specimen {
public:
    /// Only the chosen cells run. Each trial gets a subdirectory of `directory`.
    Specimen(ResolvedRecipe recipe, const Selection& selection, fs::path directory,
             const TrialSettings& settings, Workspace& workspace);

    [[nodiscard]] const BuildRecord& record() const { return record_; }
    Trial trial(const std::string& name);

private:
    ResolvedRecipe recipe_;
    BuildRecord record_;
    fs::path directory_;
    const TrialSettings* settings_;
    Workspace* workspace_;
    std::optional<NamedImage> image_;
};

}  // namespace graft
