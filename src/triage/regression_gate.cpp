#include "triage/regression_gate.hpp"

#include <algorithm>

namespace graft {
namespace {

/// A cell that failed holds all tags back already, or else does not gate.
std::vector<Suspicion> gating_regressions(const RegressionGate& gate, const Results& results) {
    const Report report =
        Report::compare(night_of(results, {.tolerances = gate.tolerances}), gate.history, {});
    const auto failed = set_of(results.blockers(), &CheckResult::label);
    return filtered(find_suspicions(results, report, gate.history, false),
                    [&](const Suspicion& each) {
                        return each.row.gate && !each.measurements.empty() &&
                               !failed.contains(each.row.label());
                    });
}

Strings measurement_names(const Suspicion& suspicion) {
    return transformed(suspicion.measurements,
                       [](const Comparison& each) { return each.measurement.spec.id.name(); });
}

}  // namespace

void confirm_regressions(const RegressionGate& gate, RerunRequest request,
                         const ResultsDirectory& directory, Results& results,
                         Workspace& workspace) {
    request.directory = directory.path() / "rerun";
    request.trials.own_paths = {directory.path()};
    // Benchmarks inside a cell are read back from the JUnit file beside the result.
    results.file = directory.path() / ResultsDirectory::kResultFile;
    const std::vector<Suspicion> suspicions = gating_regressions(gate, results);
    const std::vector<RerunCell> cells = rerun(suspicions, request, workspace);
    for (std::size_t i = 0; i < cells.size(); ++i) {
        workspace.reporter().note("rerun {}: {}: {}", cells[i].label, to_string(cells[i].finding),
                                  cells[i].reason);
        results.reruns.push_back({.cell = cells[i].label,
                                  .finding = cells[i].finding,
                                  .reason = cells[i].reason,
                                  .measurements = measurement_names(suspicions[i])});
    }
    directory.write(results);
}

RegressionVerdict judge_regressions(const RegressionGate& gate,
                                    const std::vector<Results>& results) {
    RegressionVerdict verdict;
    for (const Results& each : results) {
        for (const Suspicion& suspicion : gating_regressions(gate, each)) {
            const std::string label = suspicion.row.label();
            const auto record = find_by(each.reruns, label, &RerunRecord::cell);
            const auto was_rerun = [&](const std::string& name) {
                return record && contains(record->measurements, name);
            };
            if (!record || !std::ranges::all_of(measurement_names(suspicion), was_rerun)) {
                verdict.unexamined.push_back(label);
            } else if (!is_harmless(record->finding)) {
                verdict.holds.push_back(fmt::format(
                    "the check '{}' regressed, and a rerun {}: {}", label,
                    record->finding == Finding::Confirmed ? "confirmed it" : "could not clear it",
                    record->reason));
            }
        }
    }
    return verdict;
}

}  // namespace graft
