#pragma once

#include <chrono>
#include <map>

#include "report/history/cell_history.hpp"
#include "report/measurement.hpp"

namespace graft {

/// The value that a measurement is compared with: the median of its first twenty usual nights. The
/// baseline then stands still, so that neither drift nor a lasting regression can wear it down.
/// Three better nights in a row start it afresh.
struct Baseline {
    std::vector<double> values;
    /// The latest nights, if they were all better.
    std::vector<double> better;

    [[nodiscard]] std::optional<double> value(const Tolerance& tolerance) const;
    /// Returns false for a regression. An accepted night starts the baseline afresh.
    bool add(double night, bool is_accepted, const Tolerance& tolerance);

    /// Caches `value` between calls of `add`.
    std::optional<double> remembered;
};

struct History {
    struct Point {
        /// An index into `runs`.
        std::size_t run = 0;
        double value = 0;
        bool is_accepted = false;
    };

    struct Series {
        MetricSpec spec;
        /// The label of the cell that gives the measurement, if one does.
        std::string cell;
        /// The scope of the last report that recorded the series. A report of any part of that
        /// scope is expected to have the series.
        ReportScope scope;
        /// The baseline that the pruned points came to.
        Baseline pruned;
        /// The oldest point comes first.
        std::vector<Point> points;
    };

    struct Expectation {
        std::optional<double> baseline;
        /// How many nights the baseline is the median of.
        std::size_t nights = 0;
        /// The latest night that was no regression, and whose image is known.
        std::optional<Origin> last_good;
        /// The first of the regressed nights that lead up to this one.
        std::optional<Origin> worse_since;
    };

    /// How one night went.
    struct Summary {
        Origin origin;
        std::size_t failures = 0;
        std::size_t regressions = 0;

        [[nodiscard]] bool is_good() const { return failures + regressions == 0; }
    };

    std::vector<Origin> runs;
    std::map<MeasurementId, Series> series;
    /// Each cell's oldest night comes first.
    std::map<CellId, std::vector<CellOutcome>> cells;

    /// Leaves out later points and the one that `measurement` reruns, unless that is the first.
    [[nodiscard]] Expectation expect(const Measurement& measurement) const;

    /// The latest night on which another image than this one gave a measurement of the subject.
    [[nodiscard]] std::optional<Origin> last_measured(const std::string& subject,
                                                      const std::string& image) const;

    /// A rerun takes the place of its earlier value, so that each night counts once.
    void record(const Measurement& measurement, bool is_accepted, const ReportScope& scope = {});
    void record(const CellId& cell, const CellOutcome& outcome);

    /// The cell's nights as they would be with this one recorded, and without any later one.
    [[nodiscard]] std::vector<CellOutcome> nights_until(const CellId& cell,
                                                        const CellOutcome& outcome) const;

    /// The oldest night comes first.
    [[nodiscard]] std::vector<Summary> summaries() const;

    /// The latest night with neither a failure nor a regression.
    [[nodiscard]] std::optional<Origin> last_good_night() const;

    /// The images that a rerun may need: the last on which each cell passed, and each measurement
    /// was no regression.
    [[nodiscard]] std::set<std::string> last_good_images() const;

    /// Drops the nights that are `age` older than the newest, but keeps their effect on baselines.
    void prune(std::chrono::seconds age);
};

}  // namespace graft
