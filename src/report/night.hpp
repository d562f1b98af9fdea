#pragma once

#include <set>

#include "checks/results.hpp"
#include "report/attendance.hpp"
#include "report/measurement.hpp"

namespace graft {

/// The tests and measurements of one run, whatever formats they came in.
struct Night {
    /// Whatever is wrong with an input is a failed test too.
    std::vector<TestCase> tests;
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

/// Reads files, and searches directories. Throws if a path is missing or holds no results.
Night read_night(const Strings& paths, const NightSettings& settings, Reporter& reporter);

}  // namespace graft
