#pragma once

#include "report/diff/image_diff.hpp"
#include "report/history/history.hpp"
#include "report/night.hpp"
#include "upstream/git/commit_log.hpp"

namespace graft {

enum class Trend : std::uint8_t { Regressed, Improved, Accepted, Steady, New };

constexpr std::string_view to_string(Trend trend) {
    constexpr std::array kNames{"regressed", "improved", "accepted", "steady", "new"};
    return kNames.at(static_cast<std::size_t>(trend));
}

struct Comparison {
    Measurement measurement;
    History::Expectation expected;
    Trend trend = Trend::New;
    /// What a rerun said of the regression, if the results hold one.
    std::optional<Finding> rerun;

    /// There is no percentage without a baseline, or with a baseline of zero.
    [[nodiscard]] std::optional<double> percent() const;
    /// The peers that are more than a quarter faster.
    [[nodiscard]] PeerRatios faster_peers() const;
};

struct FlakyTest {
    CellId cell;
    /// Empty for the cell itself.
    std::string test;
    TrackRecord record;
};

struct Report {
    Origin origin;
    std::string repository;
    Strings tags;
    ReportScope scope;
    std::vector<NightTest> tests;
    std::map<CellId, CellOutcome> outcomes;
    std::vector<FlakyTest> flaky;
    /// The comparisons are sorted by trend, and then with the largest change first.
    std::vector<Comparison> measurements;
    /// Earlier nights' measurements that are missing unexplained. `--accept` makes them retired.
    std::vector<MeasurementId> vanished;
    std::vector<MeasurementId> retired;
    /// The changes since the last good image, if there is a regression.
    std::optional<ImageDiff> diff;
    /// The commits since the last good night.
    std::vector<LoggedCommit> commits;
    /// A history that is shown by itself lists its nights.
    std::vector<History::Summary> nights;
    /// The command that takes the matter further, and the page of the CI run.
    std::string next_command;
    std::string run_page;
    Strings warnings;

    /// `accepted` has globs for the measurements whose change is intended.
    static Report compare(Night night, const History& history, const Strings& accepted);

    void record_in(History& history) const;

    /// The last night on which the worst regression, or else the first failure, was good.
    [[nodiscard]] std::optional<Origin> last_good() const;

    [[nodiscard]] std::size_t count(Trend trend) const;
    [[nodiscard]] std::size_t count(CheckStatus status) const;
    [[nodiscard]] std::size_t failures() const {
        return count(CheckStatus::Failed) + count(CheckStatus::Error);
    }
    [[nodiscard]] bool passed() const {
        return failures() == 0 && count(Trend::Regressed) == 0 && vanished.empty();
    }
};

/// Makes a history of one night. Throws if one of the night's inputs could not be read.
History history_of(const Night& night);

/// Gives each measurement and each cell as the history's latest night left it.
Night latest_night_of(const History& history);

/// Gives the history's GPU type to measurements that name none. Throws if there are several.
void assume_gpu(Night& night, const History& history, Reporter& reporter);

}  // namespace graft
