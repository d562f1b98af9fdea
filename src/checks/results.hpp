#pragma once

#include "checks/host.hpp"
#include "checks/junit.hpp"
#include "recipe/checks/suite.hpp"
#include "resolve/build_record.hpp"

namespace graft {

struct MetricValue {
    std::string name;
    /// The value is absent if it could not be read.
    std::optional<double> value;
    MetricScale scale;
};

struct CheckResult {
    std::string name;
    std::string cell;
    CellFields fields;
    CheckStatus status = CheckStatus::Error;
    std::string reason;
    bool gate = true;
    /// The `common_architecture` of the runner's GPUs.
    std::string architecture;
    /// The model of the GPUs, in a verdict's rows and for a cell that had GPUs of its own.
    /// Otherwise the host's counts.
    std::string gpu_name;
    /// The ids of the GPUs that the cell could open.
    Strings gpus;
    /// The architectures on which a night must have an answer for the cell. "" stands for any.
    Strings needed_on{""};
    std::optional<int> exit_code;
    double seconds = 0;
    /// The seconds spent in "setup", "run" and "teardown".
    std::map<std::string, double> timings;
    /// Whether a layer was served lazily, and the repositories whose indexes were trusted for that.
    bool is_lazy = false;
    Strings trusted_indexes;
    /// The bytes count all runs of the cell. The wait for the network is that of the last one.
    std::uint64_t fetched_bytes = 0;
    double waited_seconds = 0;
    /// A cell that measures time runs again if it had to wait.
    int runs = 1;
    /// The log and the kept files, relative to the results directory.
    std::string log;
    Strings kept;
    std::vector<MetricValue> metrics;
    /// `result.json` counts all tests, but lists only those whose status `is_problem`.
    std::vector<TestCase> tests;
    /// Whether some test has properties, which may hold measurements.
    bool has_test_properties = false;
    /// The known-bad entries that applied, and the cells or tests that passed in spite of them.
    std::vector<KnownBad> known_bad;
    Strings passing_again;
    /// The JSON of `graft-smoke`, if this check ran that.
    std::string smoke_report;
    /// A chosen cell has its definition, with secrets masked, and its `fingerprint_cell`.
    std::optional<Check> definition;
    std::optional<Digest> fingerprint;

    static CheckResult of(const Check& check, CheckStatus status, std::string reason = {});
    /// The row of a cell that the command line left to another run.
    static CheckResult unchosen(const Check& check);

    [[nodiscard]] bool is_unchosen() const;
    [[nodiscard]] std::string label() const { return Check::cell_label(name, cell); }
};

/// What repeated runs said of a cell's regressions.
struct RerunRecord {
    std::string cell;
    Finding finding = Finding::Error;
    std::string reason;
    /// The names of the measurements that were in doubt.
    Strings measurements;
};

/// What the checks said of one digest, on one machine.
struct Results {
    /// The image's name has no tag or digest.
    std::string image_name;
    Digest digest;
    /// With `--here` nothing proves that the checks ran in that image.
    bool digest_unverified = false;
    /// `repro` starts the same container again from the settings and the build record.
    ContainerSettings container;
    std::optional<BuildRecord> record;
    Host host;
    UnixTime started = 0;
    double seconds = 0;
    std::vector<CheckResult> checks;
    /// A night with nothing new has the rows of the digest's earlier verdict here.
    std::vector<CheckResult> standing;
    /// The reasons besides failed checks that kept `publish` from moving the tags.
    Strings unproven;
    std::vector<RerunRecord> reruns;
    /// The tags that `publish` gave the image.
    Strings tags;
    /// The `suite_digest` of a file whose list of unchosen cells was left unread.
    std::string unread_suite;
    /// The path is empty unless the results were loaded from a file.
    fs::path file;

    static Results about(std::string image_name, const Image& image);
    /// Leaves a large suite's list of cells unread.
    static Results load(const fs::path& file);
    /// Returns a file's JSON text, cut off before a large suite's list of cells.
    static std::string read_briefly(const fs::path& file);
    static Results parse(const nlohmann::json& json, const fs::path& file);

    [[nodiscard]] std::string image() const { return image_name + "@" + digest.str(); }
    [[nodiscard]] std::vector<Check> definitions() const;
    /// The row's log beside the file. Empty if there is none, or if it leads anywhere else.
    [[nodiscard]] fs::path log_of(const CheckResult& row) const;
    /// The rows that say how the image does: the standing ones on a night with nothing new.
    [[nodiscard]] const std::vector<CheckResult>& outcomes() const {
        return standing.empty() ? checks : standing;
    }
    /// Whether so many cells were not chosen that the file lists them apart from `checks`. Each of
    /// a night's results has the same list, so reading them all would take quadratic time.
    [[nodiscard]] bool lists_suite_apart() const;
    /// The gates that ran and did not pass.
    [[nodiscard]] std::vector<CheckResult> blockers() const;
    [[nodiscard]] bool passed() const { return blockers().empty() && unproven.empty(); }
};

void from_json(const nlohmann::json& json, MetricValue& metric);
void to_json(nlohmann::json& json, const MetricValue& metric);
void from_json(const nlohmann::json& json, CheckResult& check);
void to_json(nlohmann::json& json, const CheckResult& check);
void to_json(nlohmann::json& json, const Results& results);

/// Anybody may read a published verdict, so its rows name no host and no path.
nlohmann::json write_verdict_rows(const std::vector<CheckResult>& checks);
std::vector<CheckResult> read_verdict_rows(const nlohmann::json& rows);

}  // namespace graft
