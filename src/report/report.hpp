#pragma once

#include "report/diff/image_diff.hpp"
#include "report/history/history.hpp"
#include "report/night.hpp"

namespace graft {

enum class Trend : std::uint8_t { Regressed, Improved, Accepted, Steady, New };
/// In the same order.
inline constexpr std::array<std::string_view, 5> kTrendNames{"regressed", "improved", "accepted",
                                                             "steady", "new"};

constexpr std::string_view to_string(Trend trend) {
    return kTrendNames.at(static_cast<std::size_t>(trend));
}

struct Comparison {
    Measurement measurement;
    History::Expectation expected;
    Trend trend = Trend::New;

    /// See `Tolerance::loss`.
    [[nodiscard]] double loss() const;
    /// Nothing without a baseline, or with one of zero.
    [[nodiscard]] std::optional<double> percent() const;
    /// Those that are more than a quarter faster.
    [[nodiscard]] std::vector<Peer> faster_peers() const;
};

struct Report {
    Origin origin;
    ReportScope scope;
    std::vector<TestCase> tests;
    /// By trend, and then the largest change first.
    std::vector<Comparison> measurements;
    /// Those of earlier nights that this one lacks without saying why, and those of them that were
    /// accepted.
    std::vector<MeasurementId> vanished;
    std::vector<MeasurementId> retired;
    /// From the last good image, if there is a regression.
    std::optional<ImageDiff> diff;
    std::vector<std::string> warnings;

    /// `accepted` is globs for intended changes.
    static Report compare(Night night, const History& history,
                          const std::vector<std::string>& accepted);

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

/// A history of one night. Throws if some of that could not be read.
History history_of(const Night& night);

/// Measurements of no known GPU are taken to be of the history's, with a warning. Throws if that
/// has several.
void assume_gpu(Night& night, const History& history, Reporter& reporter);

}  // namespace graft
