#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "recipe/checks/cell.hpp"
#include "recipe/checks/direction.hpp"
#include "registry/image_config.hpp"
#include "runtime/container_options.hpp"
#include "support/time.hpp"

// All that a recipe says about proving an image. Its JSON stands by itself, for a stage or a
// result.
namespace graft {

struct CheckMount {
    enum class Kind : std::uint8_t {
        Host,  ///< The host's own file or directory. The others are throw-away copies.
        Copy,
        Git,      ///< Of a path in `repository` at `commit`.
        Shipped,  ///< Of a file that graft carries.
    };

    Kind kind = Kind::Host;
    /// The first that exists counts.
    std::vector<std::string> paths;
    std::string repository;
    std::string commit;
    /// A digest of what a `Copy` or `Shipped` brings, once that has been looked at.
    std::string contents;
    ImagePath to;
    bool optional = false;
    bool read_only = false;
};

/// How checks and `repro` start the image.
struct ContainerSettings {
    EnvList env;
    /// Names of the host's variables.
    std::vector<std::string> secrets;
    std::vector<CheckMount> mounts;
    /// As they were written, where their relative paths start, and what they mean.
    std::vector<std::string> flags;
    std::string directory = ".";
    ContainerOptions options;
};

struct CheckCommand {
    std::vector<std::string> arguments;
    EnvList env;
    std::optional<std::chrono::seconds> timeout;
};

/// How a measurement is read and compared.
struct MetricScale {
    std::string unit;
    std::optional<double> min;
    std::optional<double> max;
    Direction better = Direction::Unknown;
    /// A change is a regression only if it is beyond both: a share of the baseline, and an amount.
    std::optional<double> tolerance;
    std::optional<double> floor;

    /// Such as "0.5, below the minimum of 0.9"; empty if it is within bounds.
    [[nodiscard]] std::string breach(double value) const;
};

struct MetricRule {
    std::string name;
    /// A glob. If it is empty, `pattern` searches the command's output.
    std::string file;
    /// A JSON Pointer, unless there is a `pattern`.
    std::string at;
    std::string pattern;
    double factor = 1;
    MetricScale scale;
};

/// A check without a matrix, or one cell of a check with one.
struct Check {
    std::string name;
    /// Empty without a matrix.
    std::string cell;
    CellFields fields;
    std::vector<CheckCommand> setup;
    /// For the smoke benchmark, only what follows the program's name.
    CheckCommand run;
    std::vector<CheckCommand> teardown;
    EnvList env;
    std::vector<std::string> secrets;
    std::vector<CheckMount> mounts;
    /// From the image's own working directory, unless it is absolute.
    std::string workdir;
    std::vector<MetricRule> metrics;
    /// Globs.
    std::vector<std::string> junit;
    std::vector<std::string> keep;
    /// What `rerun --profile` adds to `env` and `keep`.
    EnvList profile_env;
    std::vector<std::string> profile_keep;
    /// Whether its failure keeps tags from moving.
    bool gate = true;
    bool gpu = false;
    bool is_smoke = false;

    [[nodiscard]] std::string label() const { return cell_label(name, cell); }
    /// `container`, with this check's variables, secrets and mounts on top.
    [[nodiscard]] ContainerSettings within(ContainerSettings container) const;

    /// "NAME" or "NAME/CELL".
    static std::string cell_label(const std::string& name, const std::string& cell);
};

struct KnownBad {
    std::string check;
    /// Empty for all.
    std::vector<std::string> architectures;
    FieldFilter where;
    /// A glob for tests inside the check; empty for the whole cell.
    std::string test_case;
    std::string reason;
    std::string link;
    /// Its last day in UTC, as YYYY-MM-DD.
    std::string until;

    [[nodiscard]] bool has_expired() const;
    [[nodiscard]] bool is_about(const Check& cell, const std::string& architecture) const;
    /// The reason, the link and the expiry.
    [[nodiscard]] std::string describe() const;
};

struct Suite {
    ContainerSettings container;
    std::vector<Check> checks;
    std::vector<KnownBad> known_bad;
    /// `require-gpus`
    std::vector<std::string> architectures;

    /// The entries that have not expired.
    [[nodiscard]] std::vector<KnownBad> known_bad_for(const Check& cell,
                                                      const std::string& architecture) const;
    /// The one that excuses the whole cell.
    [[nodiscard]] std::optional<KnownBad> excuse_for(const Check& cell,
                                                     const std::string& architecture) const;
    /// Those on which the cell must pass; just "" if any runner will do.
    [[nodiscard]] std::vector<std::string> architectures_for(const Check& cell) const;
    /// Those of them on which it is not known-bad.
    [[nodiscard]] std::vector<std::string> unexcused_architectures_for(const Check& cell) const;
};

void from_json(const nlohmann::json& json, ContainerSettings& settings);
void to_json(nlohmann::json& json, const ContainerSettings& settings);
void from_json(const nlohmann::json& json, MetricScale& scale);
void to_json(nlohmann::json& json, const MetricScale& scale);
void from_json(const nlohmann::json& json, Check& check);
void to_json(nlohmann::json& json, const Check& check);
void from_json(const nlohmann::json& json, KnownBad& entry);
void to_json(nlohmann::json& json, const KnownBad& entry);
void from_json(const nlohmann::json& json, Suite& suite);
void to_json(nlohmann::json& json, const Suite& suite);

}  // namespace graft
