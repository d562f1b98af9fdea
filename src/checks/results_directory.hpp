#pragma once

#include "checks/results.hpp"

namespace graft {

/// Where `result.json`, `junit.xml`, the logs and the kept files go.
class ResultsDirectory {
public:
    static constexpr std::string_view kResultFile = "result.json";
    static constexpr std::string_view kJunitFile = "junit.xml";
    static constexpr std::string_view kStageFile = "stage.json";

    /// Call this before anything can fail, or an earlier run's pass could be taken for this one's.
    static void discard_verdict(const fs::path& path);
    explicit ResultsDirectory(fs::path path);

    [[nodiscard]] const fs::path& path() const { return path_; }
    /// The paths are relative. The log's parent is created, and earlier kept files are removed.
    [[nodiscard]] std::string log_for(const Check& check) const;
    [[nodiscard]] std::string kept_for(const Check& check) const;

    void write(const Results& results) const;

private:
    fs::path path_;
};

/// Whether `rerun`, `bisect` or `triage` made the directory at this relative path, for one of its
/// own runs.
bool is_trial(const fs::path& directory);

/// Loads each file, and every result.json in each directory that is not a trial's.
std::vector<Results> load_results(const Strings& paths);

/// A safe file name for a cell, whatever characters its label has.
std::string file_name_of(const Check& check);

}  // namespace graft
