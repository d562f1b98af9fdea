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
    /// Subjects and cells that were not measured, and of which the inputs say why. Each has the GPU
    /// types on which that holds, where "" stands for all.
    std::map<std::string, std::set<std::string>> accounted_for;
    /// It includes the GPU types that it ran on and measured nothing on.
    ReportScope scope;
    Attendance attendance;
    /// The latest time of any input, and the first image and commit.
    Origin origin;

    void add_failure(std::string group, std::string name, std::string message);
    [[nodiscard]] bool accounts_for(const std::string& subject, const std::string& gpu) const;
    void note_origin(const Origin& of_input);
};

/// What the command line says of the inputs.
struct NightSettings {
    /// For those that name none.
    std::string gpu;
    /// In place of theirs.
    std::string commit;
    std::optional<UnixTime> time;
    ToleranceOverrides tolerances;
    /// The cells that were to run.
    Selection expected;
};

/// Directories are searched. Throws if a path is missing or holds no results.
Night read_night(const std::vector<std::string>& paths, const NightSettings& settings,
                 Reporter& reporter);

}  // namespace graft
