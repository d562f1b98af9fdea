#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "recipe/checks/cell.hpp"
#include "recipe/checks/direction.hpp"
#include "support/time.hpp"

namespace graft {

/// When a value was measured, and on what. The image and the commit may be empty.
struct Origin {
    UnixTime time = 0;
    std::string image;
    std::string commit;

    [[nodiscard]] std::string day() const { return format_time(time, "%F"); }
    /// Reruns share a day in UTC, and a digest, a commit or, if no commit is known, an image name.
    [[nodiscard]] bool is_rerun_of(const Origin& other) const;
    bool operator==(const Origin&) const = default;
};

void to_json(nlohmann::json& json, const Origin& origin);

struct MeasurementId {
    /// The GPU type is empty if it is not known.
    std::string gpu;
    /// The configuration or the cell.
    std::string subject;
    std::string metric;

    [[nodiscard]] std::string name() const { return subject + "/" + metric; }
    /// The glob may match the whole name, the subject or the metric.
    [[nodiscard]] bool matches(std::string_view glob) const;

    auto operator<=>(const MeasurementId&) const = default;
};

enum class InputFormat : std::uint8_t { Atom, Graft, Junit };
void from_json(const nlohmann::json& json, InputFormat& format);
void to_json(nlohmann::json& json, InputFormat format);

/// The GPU types and the formats that were reported together.
struct ReportScope {
    std::set<std::string> gpus;
    std::set<InputFormat> formats;
    /// Whether the command line says that the report is of one GPU type.
    bool is_of_one_gpu = false;
};

/// A change counts only if it exceeds both `share` of the baseline and the amount `floor`.
struct Tolerance {
    /// With an unknown direction, a change either way is for the worse.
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
    [[nodiscard]] Tolerance halved() const {
        return {
            .better = better, .share = share / 2, .floor = floor / 2, .is_inclusive = is_inclusive};
    }
    /// The median of a non-empty list. The worse of two is taken, so a lucky value never is.
    [[nodiscard]] double typical(std::vector<double> values) const;
};

/// The parts of a measurement that stay the same from night to night.
struct MetricSpec {
    MeasurementId id;
    InputFormat format = InputFormat::Graft;
    std::string unit;
    Tolerance tolerance;
};

/// The latency of each other implementation of the same thing, divided by ours.
using PeerRatios = std::map<std::string, double>;

struct Measurement {
    MetricSpec spec;
    double value = 0;
    Origin origin;
    /// The label of the cell that gave the value, if one did.
    std::string cell;
    /// A failed cell's value is shown, but never becomes a baseline.
    bool is_of_failed_cell = false;
    /// Whether the value is taken from the digest's earlier verdict, on a night with nothing new.
    bool is_standing = false;
    PeerRatios peers;
    /// The settings that were measured, as the fields of a matrix.
    CellFields fields;
};

/// The globs and shares of `--tolerance`. The last glob that matches wins.
using ToleranceOverrides = std::vector<std::pair<std::string, double>>;

void apply_overrides(const ToleranceOverrides& overrides, MetricSpec& spec);

}  // namespace graft
