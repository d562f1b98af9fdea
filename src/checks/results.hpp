#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "build/record.hpp"

namespace graft {

enum class CheckStatus : std::uint8_t {
    Passed,
    Failed,
    Error,  ///< The command never ran.
    Skipped,
};

std::string_view to_string(CheckStatus status);

struct MetricValue {
    std::string name;
    double value = 0;
    std::string unit;
};

struct CheckResult {
    std::string name;
    CheckStatus status = CheckStatus::Error;
    /// Why it did not pass.
    std::string reason;
    bool gate = true;
    std::optional<int> exit_code;
    double seconds = 0;
    /// From the results directory.
    std::string log;
    std::vector<MetricValue> metrics;
    /// The JSON of `graft-smoke`, if this check ran that.
    std::string smoke_report;
};

/// What the checks said of one digest.
struct Results {
    /// Without a tag or digest.
    std::string image_name;
    Digest digest;
    /// With these two, `repro` can start the same thing.
    ContainerSettings container;
    std::optional<BuildRecord> record;
    std::vector<CheckResult> checks;

    /// With no checks yet.
    static Results about(std::string image_name, const Image& image, ContainerSettings container);
    /// Reads all of a `result.json` but its checks.
    static Results load(const std::filesystem::path& file);

    /// The checks that keep tags from moving.
    [[nodiscard]] std::vector<CheckResult> blockers() const;
    [[nodiscard]] bool passed() const { return blockers().empty(); }
};

void to_json(nlohmann::json& json, const Results& results);

/// Where `result.json` and the logs go.
class ResultsDirectory {
public:
    /// To be called before anything can fail: an earlier run's pass must not be taken for this
    /// one's.
    static void discard_verdict(const std::filesystem::path& path);

    /// Makes it.
    explicit ResultsDirectory(std::filesystem::path path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Returns a name from this directory, whose parent exists.
    [[nodiscard]] std::string log_for(const std::string& check) const;
    void write(const Results& results) const;

private:
    std::filesystem::path path_;
};

}  // namespace graft
