#pragma once

#include "checks/run_checks.hpp"
#include "report/diff/image_diff.hpp"
#include "report/night.hpp"

namespace graft {

/// A run of some cells in one image. Cells are keyed by label, and measurements by name.
struct Trial {
    std::map<std::string, CheckResult> cells;
    std::map<std::string, Measurement> measurements;

    /// Also writes the results into `directory`.
    static Trial run(const Suite& suite, const NamedImage& image, const fs::path& directory,
                     const Sandbox& sandbox, Workspace& workspace);
    static Trial of(const Results& results);
};

/// The measurement's value in each of the trials that have it.
std::vector<double> values_in(const std::vector<Trial>& trials, const std::string& name);

}  // namespace graft
