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

// All that a recipe says about proving an image. A suite's JSON is complete, for a candidate or a
// result.
namespace graft {

struct CheckMount {
    enum class Kind : std::uint8_t {
        Host,  ///< The host's own file or directory. The others are throw-away copies.
        Copy,
        Git,      ///< A copy of a path in `repository` at `commit`.
        Shipped,  ///< A copy of a file that graft carries.
    };

    Kind kind = Kind::Host;
    /// The first path that exists is used.
    Strings paths;
    std::string repository;
    std::string commit;
    /// The digest of the files of a `Copy` or `Shipped` mount, once they have been hashed.
    std::string contents;
    ImagePath to;
    bool optional = false;
    bool read_only = false;
};

/// How checks and `repro` start the image.
struct ContainerSettings {
    EnvList env;
    /// Names of the host's variables.
    Strings secrets;
    std::vector<CheckMount> mounts;
    /// `options` is parsed from `flags`, whose relative paths start in `directory`.
    Strings flags;
    std::string directory = ".";
    ContainerOptions options;
};

struct CheckCommand {
    Strings arguments;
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

    /// Gives text such as "0.5, below the minimum of 0.9", or "" for a value within bounds.
    [[nodiscard]] std::string breach(double value) const;
};

struct MetricRule {
    std::string name;
    /// A glob for the file to read. If empty, `pattern` searches the command's output.
    std::string file;
    /// A JSON Pointer, unless there is a `pattern`.
    std::string at;
    std::string pattern;
    double factor = 1;
    MetricScale scale;
};

/// What an audit asks of an image.
struct AuditSettings {
    /// If empty, each file must serve the architectures that its earlier version did.
    Strings architectures;
    /// Globs for the paths whose findings do not count.
    Strings allowed;
    /// A shell script of the image whose variables count as set.
    std::optional<ImagePath> script;
};

/// Parses a list of AMD GPUs, with or without features, as in "gfx942;gfx90a:xnack+".
Strings parse_amd_gpus(const std::string& text);
/// Throws unless the glob could match an absolute path.
std::string checked_path_glob(const std::string& text);

/// A check without a matrix, or one cell of a check with one.
struct Check {
    std::string name;
    /// The cell's id; empty for a check without a matrix.
    std::string cell;
    CellFields fields;
    std::vector<CheckCommand> setup;
    /// The smoke benchmark's command holds only the arguments after the program's name.
    CheckCommand run;
    std::vector<CheckCommand> teardown;
    EnvList env;
    Strings secrets;
    std::vector<CheckMount> mounts;
    /// A relative path starts in the image's working directory.
    std::string workdir;
    std::vector<MetricRule> metrics;
    /// `junit` and `keep` hold globs.
    Strings junit;
    Strings keep;
    /// What `rerun --profile` adds to `env` and `keep`.
    EnvList profile_env;
    Strings profile_keep;
    /// Whether the check's failure keeps tags from moving.
    bool gate = true;
    bool gpu = false;
    /// How many GPUs the cell gets for itself. Zero stands for all that `container.options` allow.
    std::size_t gpus = 0;
    bool is_smoke = false;
    /// An audit has no command, and needs no container.
    std::optional<AuditSettings> audit;

    [[nodiscard]] bool is_gating_audit() const { return audit && gate; }
    [[nodiscard]] std::string label() const { return cell_label(name, cell); }
    /// `container`, with this check's variables, secrets and mounts added after its own.
    [[nodiscard]] ContainerSettings within(ContainerSettings container) const;

    /// "NAME" or "NAME/CELL".
    static std::string cell_label(const std::string& name, const std::string& cell);
};

/// A day in UTC, which is written as YYYY-MM-DD.
struct Day {
    UnixTime start = 0;

    static Day parse(const std::string& text);
    [[nodiscard]] std::string str() const { return format_time(start, "%F"); }
};

struct KnownBad {
    std::string check;
    /// An empty list means every architecture.
    Strings architectures;
    FieldFilter where;
    /// A glob for tests inside the check; empty for the whole cell.
    std::string test_case;
    std::string reason;
    std::string link;
    /// The last day on which the entry holds.
    Day until;

    [[nodiscard]] bool has_expired() const;
    [[nodiscard]] bool is_about(const Check& cell, const std::string& architecture) const;
    [[nodiscard]] std::string describe() const;
};

struct Suite {
    ContainerSettings container;
    std::vector<Check> checks;
    std::vector<KnownBad> known_bad;
    /// The architectures that `require-gpus` names.
    Strings architectures;

    [[nodiscard]] bool runs_commands() const;
    /// Gives what is left for runners once the audits that gate have passed. If those are the only
    /// gates, they stay for `require-gpus`, which then asks for them on each runner.
    [[nodiscard]] Suite for_runners() const;
    /// Gives the entries that are about the cell and have not expired.
    [[nodiscard]] std::vector<KnownBad> known_bad_for(const Check& cell,
                                                      const std::string& architecture) const;
    /// Gives the entry that excuses the whole cell, and not just some of its tests.
    [[nodiscard]] std::optional<KnownBad> excuse_for(const Check& cell,
                                                     const std::string& architecture) const;
    /// Gives the architectures on which the cell must pass, or just "" if any runner will do.
    [[nodiscard]] Strings architectures_for(const Check& cell) const;
    /// Like `architectures_for`, without the architectures on which the cell is known-bad.
    [[nodiscard]] Strings unexcused_architectures_for(const Check& cell) const;
};

void from_json(const nlohmann::json& json, ContainerSettings& settings);
void to_json(nlohmann::json& json, const ContainerSettings& settings);
void from_json(const nlohmann::json& json, MetricScale& value);
void to_json(nlohmann::json& json, const MetricScale& value);
void from_json(const nlohmann::json& json, Check& check);
void to_json(nlohmann::json& json, const Check& check);
void from_json(const nlohmann::json& json, KnownBad& value);
void to_json(nlohmann::json& json, const KnownBad& value);
void from_json(const nlohmann::json& json, Suite& value);
void to_json(nlohmann::json& json, const Suite& value);

}  // namespace graft
