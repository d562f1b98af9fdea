#pragma once

#include "report/diff/image_diff.hpp"
#include "report/history/history.hpp"
#include "report/night.hpp"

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

    /// There is no percentage without a baseline, or with a baseline of zero.
    [[nodiscard]] std::optional<double> percent() const;
    /// The peers that are more than a quarter faster.
    [[nodiscard]] PeerRatios faster_peers() const;
};

struct Report {
    Origin origin;
    ReportScope scope;
    std::vector<TestCase> tests;
    /// The comparisons are sorted by trend, and then with the largest change first.
    std::vector<Comparison> measurements;
    /// Earlier nights' measurements that are missing unexplained. `--accept` makes them retired.
    std::vector<MeasurementId> vanished;
    std::vector<MeasurementId> retired;
    /// The changes since the last good image, if there is a regression.
    std::optional<ImageDiff> diff;
    Strings warnings;

    /// `accepted` has globs for the measurements whose change is intended.
    static Report compare(Night night, const History& history, const Strings& accepted);

    void record_in(History& history) const;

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

/// Gives the history's GPU type to measurements that name none. Throws if there are several.
void assume_gpu(Night& night, const History& history, Reporter& reporter);

}  // namespace graft
