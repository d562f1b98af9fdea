#pragma once

#include <set>

#include "checks/results.hpp"
#include "report/attendance.hpp"
#include "report/history/cell_history.hpp"
#include "report/measurement.hpp"

namespace graft {

/// A cell, or a test in one, with the way back to where it ran.
struct NightTest : TestCase {
    /// A fault of an input belongs to no cell.
    std::optional<CellId> cell;
    /// The test's label in its cell. It is empty for the cell itself.
    std::string label_in_cell;
    fs::path log;
    /// A report fills this in for a failure.
    TrackRecord record;
};

/// The tests and measurements of one run, whatever formats they came in.
struct Night {
    /// Whatever is wrong with an input is a failed test too.
    std::vector<NightTest> tests;
    std::map<CellId, CellOutcome> outcomes;
    /// What the reruns of `--history` found, by the names of their measurements.
    std::map<std::string, Finding> reruns;
    std::vector<Measurement> measurements;
    /// The subjects and cells whose lack of measurements the inputs explain, each with the GPU
    /// types on which that holds. "" stands for all types.
    std::map<std::string, std::set<std::string>> accounted_for;
    /// The scope includes GPU types on which nothing was measured.
    ReportScope scope;
    Attendance attendance;
    /// The large suites whose lists of cells have been read, by image and `suite_digest`.
    std::set<std::pair<Digest, std::string>> known_suites;
    /// The latest time of any input, and the first image and commit.
    Origin origin;
    /// The repository of that commit, if it is on the web, and the image's tags.
    std::string repository;
    Strings tags;

    /// Two outcomes of one cell come to the worse of them.
    void add_outcome(const CellId& cell, CellOutcome outcome);
    void add_failure(std::string group, std::string name, std::string message);
    void note_origin(const Origin& of_input);
};

struct NightSettings {
    /// The GPU type of inputs that name none.
    std::string gpu;
    /// A commit or a time that is given replaces the inputs' own.
    std::string commit;
    std::optional<UnixTime> time;
    ToleranceOverrides tolerances;
    /// The cells that were to run.
    Selection expected;
};

/// The night of one runner's results, with none of the other runners' cells counted as missing.
Night night_of(const Results& results, const NightSettings& settings);

/// Reads files, and searches directories. Throws if a path is missing or holds no results.
Night read_night(const Strings& paths, const NightSettings& settings, Reporter& reporter);

}  // namespace graft
