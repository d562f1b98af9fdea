#include "triage/triage.hpp"

#include <algorithm>
#include <map>

#include "checks/results_directory.hpp"
#include "report/output/sections.hpp"
#include "support/text/shell_words.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// A finished triage is never taken up again, since the machine may have been mended meanwhile.
class UnfinishedMark {
public:
    explicit UnfinishedMark(const TriageRequest& request)
        : file_(request.directory / "unfinished") {
        std::string identity = Host::examine(std::nullopt).name;
        for (const auto& [results, suite] : request.runners) {
            identity +=
                fmt::format("\n{} {} {}", results.image(), results.host.name, results.started);
        }
        const std::string earlier = read_file_if_present(file_).value_or("");
        const Cut parts = cut(earlier, "\n");
        id_ = parts.after == identity ? std::string(parts.before)
                                      : std::to_string(now_in_milliseconds());
        if (parts.after != identity) {
            for (const fs::path& runs : paths_in(request.directory)) {
                if (is_trial("triage" / runs.filename())) {
                    remove_tree(runs);
                }
            }
            make_directories(request.directory);
            replace_file(file_, id_ + "\n" + identity, Durability::Synced);
        }
    }

    /// Tells this triage from every other, but not from its own interrupted start.
    [[nodiscard]] const std::string& id() const { return id_; }
    void finish() const { remove_tree(file_); }

private:
    fs::path file_;
    std::string id_;
};

std::string symptom_of(const Suspicion& suspicion) {
    if (suspicion.has_failed) {
        return suspicion.row.reason;
    }
    const Comparison& worst = suspicion.measurements.front();
    const MetricSpec& spec = worst.measurement.spec;
    return fmt::format("{} is {} ({})", spec.id.metric,
                       format_value(worst.measurement.value, spec.unit), format_change(worst));
}

bool are_all(const std::vector<CheckStatus>& statuses, CheckStatus wanted) {
    return !statuses.empty() && std::ranges::count(statuses, wanted) == std::ssize(statuses);
}

/// The findings about one runner's results.
class RunnerTriage {
public:
    RunnerTriage(const TriageRequest& request, std::size_t number, std::string id,
                 Workspace& workspace)
        : request_(&request),
          id_(std::move(id)),
          results_(&request.runners[number].results),
          suite_(&request.runners[number].suite),
          directory_(request.directory / fmt::format("runs-{}", number + 1)),
          workspace_(&workspace),
          report_(Report::compare(night_of(*results_, request.settings), request.history, {})),
          suspicions_(filtered(
              find_suspicions(*results_, report_, request.history, request.against.has_value()),
              [&](const Suspicion& each) { return each.is_among(request.settings.expected); })) {}

    std::vector<TriageFinding> run() {
        std::vector<TriageFinding> findings =
            transformed(suspicions_, [&](const Suspicion& each) { return observed(each); });
        try {
            cells_ = findings.empty() ? std::vector<RerunCell>() : rerun_all();
        } catch (const Error& error) {
            for (TriageFinding& finding : findings) {
                finding.blame.explanation = "it cannot be run again: " + describe_with_hint(error);
            }
            return findings;
        }
        parallel_for(findings.size(), request_->trials.jobs,
                     [&](std::size_t i) { explain(suspicions_[i], cells_[i], findings[i]); });
        return findings;
    }

private:
    [[nodiscard]] TriageFinding observed(const Suspicion& suspicion) const {
        const CheckResult& row = suspicion.row;
        const auto since = suspicion.has_failed
                               ? suspicion.record.failing_since
                               : suspicion.measurements.front().expected.worse_since;
        return {
            .cell = row.label(),
            .gpu = row.architecture,
            .symptom = symptom_of(suspicion),
            .since = since.value_or(report_.origin),
            .log = results_->log_of(row),
            .repro = join_shell_words({"graft", "repro", results_->file, "--cell", row.label()})};
    }

    std::vector<RerunCell> rerun_all() {
        const NamedImage suspect =
            image_of_results(*results_, request_->recipe, request_->trials.build, *workspace_);
        return rerun(suspicions_,
                     {.suite = *suite_,
                      .suspect = suspect,
                      .is_stand_in = suspect.image.digest() != results_->digest,
                      .against = request_->against,
                      .repeats = request_->repeats,
                      .directory = directory_ / "reruns",
                      .trials = request_->trials},
                     *workspace_);
    }

    void explain(const Suspicion& suspicion, const RerunCell& cell, TriageFinding& finding) const {
        finding.verdict = cell.finding;
        if (cell.of_suspect.size() < request_->repeats) {
            finding.blame.explanation = "it cannot be run again: " + cell.reason;
            return;
        }
        const CheckResult& here = cell.of_suspect.back().cells.at(cell.label);
        if (finding.log.empty() && !here.log.empty() && !is_harmless(cell.finding)) {
            finding.log = cell.of_suspect.back().directory / here.log;
        }
        const bool never_starts = are_all(cell.statuses(cell.of_suspect), CheckStatus::Error);
        if (cell.finding == Finding::Confirmed ||
            (never_starts && are_all(cell.statuses(cell.of_good), CheckStatus::Passed))) {
            finding.verdict = Finding::Confirmed;
            finding.blame = search_for_cause(suspicion, cell, never_starts);
        } else if (is_harmless(cell.finding) && !suspicion.row.architecture.empty() &&
                   here.architecture != suspicion.row.architecture) {
            finding.verdict = Finding::Error;
            finding.blame.explanation = fmt::format(
                "it does not show here, but the night ran on {}, which this machine lacks",
                suspicion.row.architecture);
        } else {
            finding.blame = blame_without_search(suspicion, cell);
            finding.verdict =
                finding.blame.cause == Cause::Runner ? Finding::Environment : cell.finding;
        }
    }

    [[nodiscard]] Blame blame_without_search(const Suspicion& suspicion,
                                             const RerunCell& cell) const {
        const bool failed_to_start = suspicion.row.status == CheckStatus::Error;
        if (cell.finding == Finding::Environment ||
            (failed_to_start && are_all(cell.statuses(cell.of_good), CheckStatus::Error))) {
            const std::string before =
                suspicion.record.last_pass.value_or(CellOutcome()).fingerprint;
            const auto now = cell.of_good.back().cells.at(cell.label).fingerprint;
            if (!before.empty() && now && now->brief() != before) {
                return {
                    .cause = Cause::Check,
                    .explanation =
                        "the check has changed since it last passed, and the last good image fails it too: " +
                        cell.reason};
            }
            return {
                .cause = Cause::Runner,
                .explanation =
                    "the last good image fails here too, so the runner or a service that the check uses is at fault: " +
                    cell.reason};
        }
        if (cell.finding == Finding::Error) {
            return {.explanation = cell.reason};
        }
        if (suspicion.has_failed && always_passed(cell) &&
            (failed_to_start || failed_all_elsewhere())) {
            return {.cause = Cause::Runner,
                    .explanation = fmt::format(
                        "it {} on {}, and here {}",
                        failed_to_start ? "did not start" : "failed like every other cell",
                        results_->host.name, cell.reason)};
        }
        for (const auto& [name, samples] : cell.measurements) {
            if (cell.finding == Finding::Noise && samples.baseline && !samples.good.empty() &&
                samples.tolerance.is_worse(samples.tolerance.typical(samples.good),
                                           *samples.baseline)) {
                return {.cause = Cause::Runner,
                        .explanation = "the last good image is as slow here: " + cell.reason};
            }
        }
        const TrackRecord& record = suspicion.record;
        return {.cause = Cause::None,
                .explanation =
                    cell.reason + (record.is_flaky
                                       ? fmt::format("; it failed on {} of the last {} nights",
                                                     record.failures, record.nights)
                                       : "")};
    }

    static bool always_passed(const RerunCell& cell) {
        return are_all(cell.statuses(cell.of_suspect), CheckStatus::Passed);
    }

    /// One cell that passes on another machine may be flaky, but not all of a runner's cells at
    /// once.
    [[nodiscard]] bool failed_all_elsewhere() const {
        return cells_.size() > 1 && std::ranges::all_of(cells_, always_passed) &&
               !contains(results_->checks, CheckStatus::Passed, &CheckResult::status) &&
               results_->host.name != Host::examine(std::nullopt).name;
    }

    [[nodiscard]] Blame search_for_cause(const Suspicion& suspicion, const RerunCell& cell,
                                         bool never_starts) const {
        if (!results_->record) {
            return {.explanation =
                        cell.reason +
                        "; the result has no lock, so what its image was built from is not known"};
        }
        Criterion criterion{.cells = {cell.label}, .is_error_bad = never_starts};
        const bool fails = !contains(cell.statuses(cell.of_suspect), CheckStatus::Passed);
        if (fails && contains(cell.statuses(cell.of_good), CheckStatus::Failed)) {
            return {.explanation =
                        cell.reason +
                        "; with a good image that fails at times, no search can be trusted"};
        }
        for (const Comparison& each : fails ? std::vector<Comparison>() : suspicion.measurements) {
            const Samples& samples = cell.measurements.at(each.measurement.spec.id.name());
            if (const auto before = samples.reference();
                before && !criterion.spec && samples.judge() == Finding::Confirmed) {
                criterion = Criterion::of_change(
                    each.measurement,
                    samples.good.empty() ? *before : samples.tolerance.typical(samples.good),
                    samples.tolerance.typical(samples.suspect));
            }
        }
        TrialSettings trials = request_->trials;
        trials.build.created = results_->record->epoch;
        // What a command fetched on an earlier night would make one commit look better than the
        // next.
        trials.build.commands.cache_scope = id_;
        return find_blame(
            {.night = *results_->record,
             .suite = *suite_,
             .recipe = request_->recipe,
             .good = cell.good ? BuildRecord::find_in(cell.good->image.config) : std::nullopt,
             .good_commit = suspicion.last_good.value_or(Origin()).commit,
             .criterion = criterion,
             .repeats = request_->repeats,
             .directory = directory_ / "builds" /
                          file_name_of({.name = suspicion.row.name, .cell = suspicion.row.cell}),
             .trials = trials},
            *workspace_);
    }

    const TriageRequest* request_;
    std::string id_;
    const Results* results_;
    const Suite* suite_;
    fs::path directory_;
    Workspace* workspace_;
    Report report_;
    std::vector<Suspicion> suspicions_;
    std::vector<RerunCell> cells_;
};

}  // namespace

std::vector<TriageFinding> triage(const TriageRequest& request, Workspace& workspace) {
    const UnfinishedMark mark(request);
    std::vector<TriageFinding> findings;
    for (std::size_t i = 0; i < request.runners.size(); ++i) {
        append(findings, RunnerTriage(request, i, mark.id(), workspace).run());
    }
    mark.finish();
    std::multimap<Finding, TriageFinding, std::greater<>> by_gravity;  // keeps the cells' order
    for (const TriageFinding& finding : findings) {
        by_gravity.emplace(finding.verdict, finding);
    }
    return transformed(by_gravity, [](const auto& each) { return each.second; });
}

}  // namespace graft
