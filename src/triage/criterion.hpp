#pragma once

#include <functional>

#include "triage/trial.hpp"

// How a search tells a bad build from a good one.

namespace graft {

/// A build's trials, or why there are none.
struct Evidence {
    std::vector<Trial> trials;
    std::string obstacle;

    /// An error of `run` becomes the obstacle, unless it would strike the next build too.
    static Evidence gather(const std::function<std::vector<Trial>()>& run);

    /// A non-empty `labels` limits the search to those cells.
    [[nodiscard]] std::vector<const CheckResult*> cells_with(CheckStatus status,
                                                             const Strings& labels = {}) const;
};

enum class CommitVerdict : std::uint8_t { Good, Bad, Skipped };

std::string_view to_string(CommitVerdict verdict);

struct Judgement {
    CommitVerdict verdict = CommitVerdict::Skipped;
    std::string reason;
};

struct Criterion {
    /// The cells that show the fault. An empty list stands for all chosen cells.
    Strings cells;
    /// Set if the fault is that a cell cannot start, which otherwise says nothing of a build.
    bool is_error_bad = false;
    /// Without a metric, a build is bad if a cell fails.
    std::optional<MetricSpec> spec;
    double threshold = 0;
    bool is_bad_above = false;

    /// A value is bad if it is nearer to `after` than to `before`.
    static Criterion of_change(const Measurement& measurement, double before, double after);

    [[nodiscard]] Judgement judge(const Evidence& evidence) const;
};

/// The positions of a good commit and of a later bad one in a list.
struct Bracket {
    std::size_t good = 0;
    std::size_t bad = 0;
};

/// Halves the bracket until all that lies inside it has been skipped.
Bracket narrow(Bracket bracket, const std::function<CommitVerdict(std::size_t)>& judge);

/// How many commits are tried in place of an end that cannot be built.
inline constexpr std::size_t kMostStandIns = 20;

}  // namespace graft
