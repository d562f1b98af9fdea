#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "recipe/checks/direction.hpp"
#include "support/time.hpp"

namespace graft {

/// When a value was measured, and of what. Either text may be empty.
struct Origin {
    UnixTime time = 0;
    std::string image;
    std::string commit;

    [[nodiscard]] std::string day() const { return format_time(time, "%F"); }
    /// On one day in UTC, and of one digest or one commit or, where none is known, one image.
    [[nodiscard]] bool is_rerun_of(const Origin& other) const;
};

struct MeasurementId {
    /// Empty if it is not known.
    std::string gpu;
    /// The configuration or the cell.
    std::string subject;
    std::string metric;

    [[nodiscard]] std::string name() const { return subject + "/" + metric; }
    /// By its name, its subject or its metric.
    [[nodiscard]] bool matches(std::string_view glob) const;

    auto operator<=>(const MeasurementId&) const = default;
};

/// The GPU types and the formats that were reported together.
struct ReportScope {
    std::set<std::string> gpus;
    /// See `MetricSpec::format`.
    std::set<std::string> formats;
    /// Whether the command line says that the report is of one GPU type.
    bool is_of_one_gpu = false;
};

/// What counts as a change: it must be beyond both a share of the baseline and an amount.
struct Tolerance {
    /// If it is unknown, a change either way is for the worse.
    Direction better = Direction::Higher;
    double share = 0.05;
    double floor = 0;
    /// Whether just reaching the share is enough.
    bool is_inclusive = false;

    /// How much worse `value` is, as a share of `baseline`. Any change from zero is infinitely
    /// worse, since it cannot be judged.
    [[nodiscard]] double loss(double value, double baseline) const;
    [[nodiscard]] bool is_worse(double value, double baseline) const;
    [[nodiscard]] bool is_better(double value, double baseline) const;
    /// The median, but of two values the worse, so that one lucky value is never taken. There must
    /// be some.
    [[nodiscard]] double typical(std::vector<double> values) const;
};

/// What stays the same from night to night.
struct MetricSpec {
    MeasurementId id;
    /// "graft", "junit" or "atom".
    std::string format;
    std::string unit;
    Tolerance tolerance;
};

/// Another implementation of the same thing.
struct Peer {
    std::string name;
    /// Its latency divided by ours.
    double ratio = 0;
};

/// How ATOM's own reports name a configuration.
struct AtomConfiguration {
    std::string backend;
    std::string model;
    std::string model_id;
    std::uint64_t isl = 0;
    std::uint64_t osl = 0;
    std::uint64_t conc = 0;
};

struct Measurement {
    MetricSpec gauge;
    double value = 0;
    Origin origin;
    /// The label of the cell that gave it, if one did.
    std::string cell;
    /// If so it is shown, but sets no bar.
    bool is_of_failed_cell = false;
    /// Whether it is the digest's earlier value, on a night with nothing new.
    bool is_standing = false;
    std::vector<Peer> peers;
    std::optional<AtomConfiguration> atom;
};

/// `--tolerance`. Of those that match, the last holds.
using ToleranceOverrides = std::vector<std::pair<std::string, double>>;

void apply_overrides(const ToleranceOverrides& overrides, MetricSpec& gauge);

}  // namespace graft
