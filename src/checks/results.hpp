#pragma once

#include "checks/host.hpp"
#include "checks/junit.hpp"
#include "recipe/checks/suite.hpp"
#include "resolve/build_record.hpp"

namespace graft {

struct MetricValue {
    std::string name;
    /// Nothing if it could not be read.
    std::optional<double> value;
    MetricScale scale;
};

struct CheckResult {
    std::string name;
    std::string cell;
    CellFields fields;
    CheckStatus status = CheckStatus::Error;
    /// Why it did not pass.
    std::string reason;
    bool gate = true;
    /// Of its GPUs: see `common_architecture`.
    std::string architecture;
    /// The model of the runner's GPUs. Only a verdict's rows have it, since they have no host.
    std::string gpu_name;
    /// The architectures on which a night must have an answer for the cell. "" stands for any.
    std::vector<std::string> needed_on{""};
    std::optional<int> exit_code;
    double seconds = 0;
    /// Of "setup", "run" and "teardown".
    std::map<std::string, double> timings;
    /// From the results directory.
    std::string log;
    std::vector<std::string> kept;
    std::vector<MetricValue> metrics;
    /// `result.json` counts all, and lists those that neither passed nor were skipped.
    std::vector<TestCase> tests;
    /// Whether some test has properties, which may hold measurements.
    bool has_test_properties = false;
    /// The entries that applied to it, and of those the cells or tests that passed all the same.
    std::vector<KnownBad> known_bad;
    std::vector<std::string> passing_again;
    /// The JSON of `graft-smoke`, if this check ran that.
    std::string smoke_report;
    /// Of a cell that was chosen: what it is, with secrets masked, and its `fingerprint_cell`.
    std::optional<Check> definition;
    std::string fingerprint;

    static CheckResult of(const Check& check, CheckStatus status, std::string reason = {});
    /// The row of a cell that the command line left to another run.
    static CheckResult unchosen(const Check& check);

    [[nodiscard]] bool is_unchosen() const;
    [[nodiscard]] std::string label() const { return Check::cell_label(name, cell); }
};

/// What the checks said of one digest, on one machine.
struct Results {
    /// Without a tag or digest.
    std::string image_name;
    Digest digest;
    /// With `--here` nothing proves that the checks ran in that image.
    bool digest_unverified = false;
    /// With these two, `repro` can start the same thing.
    ContainerSettings container;
    std::optional<BuildRecord> record;
    Host host;
    UnixTime started = 0;
    double seconds = 0;
    std::vector<CheckResult> checks;
    /// On a night with nothing new: the rows of the verdict that the digest already has.
    std::vector<CheckResult> standing;
    /// What else kept `publish` from moving the tags.
    std::vector<std::string> unproven;
    /// Set if it was loaded without the cells that were not chosen: the digest of their list.
    std::string unread_suite;
    /// Where it was loaded from, if it was.
    fs::path file;

    /// With no checks yet.
    static Results about(std::string image_name, const Image& image);
    /// Without the list of a large suite's cells.
    static Results load(const fs::path& file);
    /// The JSON in a file, but of a result only what comes before that list.
    static std::string read_briefly(const fs::path& file);
    static Results parse(const nlohmann::json& json, const fs::path& file);

    /// NAME@DIGEST
    [[nodiscard]] std::string image() const { return image_name + "@" + digest.str(); }
    /// Of the cells that were chosen.
    [[nodiscard]] std::vector<Check> definitions() const;
    /// Whether it has so many cells that were not chosen that it lists them apart from `checks`.
    /// Each of a night's results has the same list, so reading them all would take quadratic time.
    [[nodiscard]] bool lists_suite_apart() const;
    /// The gates that ran and did not pass.
    [[nodiscard]] std::vector<CheckResult> blockers() const;
    [[nodiscard]] bool passed() const { return blockers().empty() && unproven.empty(); }
};

/// Reads a row of a result or of a verdict.
void from_json(const nlohmann::json& json, CheckResult& check);
void to_json(nlohmann::json& json, const MetricValue& metric);
void to_json(nlohmann::json& json, const Results& results);

}  // namespace graft
