#pragma once

#include <chrono>
#include <map>

#include "report/history/baseline.hpp"

namespace graft {

/// Earlier nights' measurements.
struct History {
    struct Point {
        /// In `runs`.
        std::size_t run = 0;
        double value = 0;
        bool is_accepted = false;
    };

    struct Series {
        MetricSpec gauge;
        /// The label of the cell that gives it, if one does.
        std::string cell;
        /// That of the report which last recorded it. A later one for any part of it must have it.
        ReportScope scope;
        /// What the points that have been pruned came to.
        Baseline pruned;
        /// Oldest first.
        std::vector<Point> points;
    };

    /// What a series says of a new night.
    struct Expectation {
        std::optional<double> baseline;
        /// How many nights that is the median of.
        std::size_t nights = 0;
        /// The latest night that was no regression, and whose image is known.
        std::optional<Origin> last_good;
    };

    std::vector<Origin> runs;
    std::map<MeasurementId, Series> series;

    /// It leaves out later points and the one that `measurement` would replace, unless that is the
    /// first.
    [[nodiscard]] Expectation expect(const Measurement& measurement) const;

    /// The latest night on which another image than this one gave a measurement of the subject.
    [[nodiscard]] std::optional<Origin> last_measured(const std::string& subject,
                                                      const std::string& image) const;

    /// A rerun takes the place of its earlier value, so that each night counts once.
    void record(const Measurement& measurement, bool is_accepted, const ReportScope& scope = {});
    /// Drops the nights that are that much older than the newest, and keeps what they did to the
    /// baselines.
    void prune(std::chrono::seconds age);
};

}  // namespace graft
