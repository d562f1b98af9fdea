#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <span>

#include "checks/status.hpp"
#include "report/measurement.hpp"

namespace graft {

struct CellId {
    /// The GPU type is empty if it is not known.
    std::string gpu;
    /// A JUnit file counts as a cell, and has its name for a label.
    std::string label;

    auto operator<=>(const CellId&) const = default;
};

/// How a cell did on one night.
struct CellOutcome {
    /// All cells of a night share one origin, since a history may hold millions of outcomes.
    std::shared_ptr<const Origin> origin;
    CheckStatus status = CheckStatus::Passed;
    /// The labels of the tests that failed in it, sorted.
    Strings failed_tests;
    /// Whether the same image also gave the opposite on that night.
    bool has_wavered = false;
    /// The start of its `fingerprint_cell`.
    std::string fingerprint;

    /// With an empty `test` the question is about the cell. Nothing is known of a test whose cell
    /// failed without naming any.
    [[nodiscard]] std::optional<bool> has_failed(const std::string& test) const;
};

/// What a cell's nights say of the cell, or of one test in it.
struct TrackRecord {
    static constexpr std::size_t kRecentNights = 30;

    /// The first night of the failures that last until the latest one.
    std::optional<Origin> failing_since;
    std::optional<CellOutcome> last_pass;
    /// These count the recent nights.
    std::size_t nights = 0;
    std::size_t failures = 0;
    /// A test is flaky if one image both failed and passed it, or if it broke twice in those
    /// nights.
    bool is_flaky = false;

    /// The oldest night comes first.
    static TrackRecord of(std::span<const CellOutcome> nights, const std::string& test = {});
};

}  // namespace graft
