#include "triage/criterion.hpp"

#include <numeric>
#include <set>

#include "report/output/sections.hpp"

namespace graft {
namespace {

std::string describe_cell(const CheckResult& cell) {
    return fmt::format("{}: {}", cell.label(), cell.reason);
}

/// The untried commit that is nearest to the middle of those between two others.
std::optional<std::size_t> next_to_try(std::size_t good, std::size_t bad,
                                       const std::set<std::size_t>& skipped) {
    std::optional<std::size_t> best;
    const auto distance = [&](std::size_t i) { return std::max(i - good, bad - i); };
    for (std::size_t i = good + 1; i < bad; ++i) {
        if (!skipped.contains(i) && (!best || distance(i) < distance(*best))) {
            best = i;
        }
    }
    return best;
}

}  // namespace

Evidence Evidence::gather(const std::function<std::vector<Trial>()>& run) {
    try {
        return {.trials = run()};
    } catch (const Error& error) {
        // A server's refusal says nothing of the commit, and would strike the next one too.
        if (error.kind() == ErrorKind::Transient || error.kind() == ErrorKind::Throttled ||
            error.kind() == ErrorKind::Denied) {
            throw;
        }
        return {.obstacle = error.what()};
    }
}

std::vector<const CheckResult*> Evidence::cells_with(CheckStatus status,
                                                     const Strings& labels) const {
    std::vector<const CheckResult*> found;
    for (const Trial& trial : trials) {
        for (const auto& [label, cell] : trial.cells) {
            if (cell.status == status && (labels.empty() || contains(labels, label))) {
                found.push_back(&cell);
            }
        }
    }
    return found;
}

std::string_view to_string(CommitVerdict verdict) {
    constexpr std::array<std::string_view, 3> kNames{"good", "bad", "skipped"};
    return kNames.at(static_cast<std::size_t>(verdict));
}

Criterion Criterion::of_change(const Measurement& measurement, double before, double after) {
    return {.cells = {measurement.cell},
            .spec = measurement.spec,
            .threshold = std::midpoint(before, after),
            .is_bad_above = after > before};
}

Judgement Criterion::judge(const Evidence& evidence) const {
    if (const std::vector<double> values =
            spec ? values_in(evidence.trials, spec->id.name()) : std::vector<double>();
        spec && !values.empty()) {
        const double value = spec->tolerance.typical(values);
        return {
            .verdict =
                (value > threshold) == is_bad_above ? CommitVerdict::Bad : CommitVerdict::Good,
            .reason = fmt::format("{} is {}", spec->id.name(), format_value(value, spec->unit))};
    }
    if (const auto failed = evidence.cells_with(CheckStatus::Failed, cells); !failed.empty()) {
        return {.verdict = spec ? CommitVerdict::Skipped : CommitVerdict::Bad,
                .reason = describe_cell(*failed.front())};
    }
    if (const auto errors = evidence.cells_with(CheckStatus::Error, cells); !errors.empty()) {
        return {.verdict = is_error_bad ? CommitVerdict::Bad : CommitVerdict::Skipped,
                .reason = describe_cell(*errors.front())};
    }
    if (spec || evidence.cells_with(CheckStatus::Passed, cells).empty()) {
        return {.reason = evidence.obstacle.empty() ? "nothing was measured" : evidence.obstacle};
    }
    return {.verdict = CommitVerdict::Good, .reason = "it passed"};
}

Bracket narrow(Bracket bracket, const std::function<CommitVerdict(std::size_t)>& judge) {
    std::set<std::size_t> skipped;
    while (const auto next = next_to_try(bracket.good, bracket.bad, skipped)) {
        if (const CommitVerdict verdict = judge(*next); verdict == CommitVerdict::Skipped) {
            skipped.insert(*next);
        } else {
            (verdict == CommitVerdict::Good ? bracket.good : bracket.bad) = *next;
        }
    }
    return bracket;
}

}  // namespace graft
