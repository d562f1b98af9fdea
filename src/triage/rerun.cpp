#include "triage/rerun.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/candidate.hpp"
#include "report/output/sections.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"
#include "triage/build_changes.hpp"

namespace graft {
namespace {

std::optional<NamedImage> find_last_good_image(const Suspicion& suspicion, Workspace& workspace) {
    try {
        if (suspicion.last_good) {
            const Location location = Location::parse(suspicion.last_good->image);
            return NamedImage{.name = display_name(location.place),
                              .image = workspace.find(location)};
        }
    } catch (const Error& error) {
        workspace.reporter().warn("going on without the last good image: {}", error.what());
    }
    return std::nullopt;
}

/// Maps each commit of the suspect to the good image's, where the two differ.
CommitMap commits_back_to(const NamedImage& good, const NamedImage& suspect) {
    const auto before = BuildRecord::find_in(good.image.config);
    const auto after = BuildRecord::find_in(suspect.image.config);
    CommitMap commits;
    for (const MovedSource& source : before&& after ? BuildChanges::between(*before, *after).sources
                                                    : std::vector<MovedSource>()) {
        commits[source.after] = source.before;
    }
    return commits;
}

void judge_failure(bool failed_before, RerunCell& cell) {
    const std::vector<CheckStatus> of_good = cell.statuses(cell.of_good);
    const std::vector<CheckStatus> of_suspect = cell.statuses(cell.of_suspect);
    cell.finding = judge_statuses(failed_before, of_suspect, of_good);
    if (cell.finding == Finding::Noise) {
        return;
    }
    const auto passes = [](const std::vector<CheckStatus>& statuses) {
        return fmt::format("passed {} of {} times",
                           std::ranges::count(statuses, CheckStatus::Passed), statuses.size());
    };
    const std::string& reason = cell.of_suspect.back().cells.at(cell.label).reason;
    cell.reason = fmt::format("it {}{}{}{}", passes(of_suspect),
                              of_good.empty() ? "" : ", and the good image " + passes(of_good),
                              reason.empty() ? "" : ": ", reason);
}

void judge_measurement(const Comparison& comparison, RerunCell& cell) {
    const MetricSpec& spec = comparison.measurement.spec;
    const std::string name = spec.id.name();
    const bool is_same_gpu = std::ranges::all_of(cell.of_suspect, [&](const Trial& trial) {
        return !trial.measurements.contains(name) ||
               is_one_of(trial.measurements.at(name).spec.id.gpu, {spec.id.gpu, ""});
    });
    const Samples& samples = cell.measurements[name] = {
        .tolerance = spec.tolerance,
        .baseline = is_same_gpu ? comparison.expected.baseline : std::nullopt,
        .suspect = values_in(cell.of_suspect, name),
        .good = values_in(cell.of_good, name)};
    const Finding finding = samples.judge();
    if (finding <= cell.finding && !cell.reason.empty()) {
        return;
    }
    const std::optional<double> bar = samples.reference();
    cell.finding = finding;
    cell.reason =
        !bar || samples.suspect.empty()
            ? fmt::format("{} has no value, or nothing on this GPU to be compared with", name)
            : fmt::format("{} is {}, against {}", name,
                          format_value(spec.tolerance.typical(samples.suspect), spec.unit),
                          format_value(*bar, spec.unit));
}

void rerun_cell(const Suspicion& suspicion, const RerunRequest& request, Workspace& workspace,
                RerunCell& cell) {
    Suite suite = request.suite;
    suite.checks = {find_cell(cell.label, suite.checks)};
    Check& check = suite.checks.front();
    const fs::path directory = request.directory / file_name_of(check);
    if (!request.trials.resumes) {
        remove_tree(directory);
    }
    const auto run_once = [&](const NamedImage& image, const std::string& name) {
        workspace.reporter().note("rerun {}: {}", check.label(), name);
        return Trial::run(with_commits(suite, commits_back_to(image, request.suspect)), image,
                          directory / name, request.trials, workspace);
    };

    cell.good = request.against ? request.against : find_last_good_image(suspicion, workspace);
    for (std::size_t i = 1; i <= request.repeats; ++i) {
        cell.of_suspect.push_back(run_once(request.suspect, fmt::format("suspect-{}", i)));
        if (cell.good) {
            cell.of_good.push_back(run_once(*cell.good, fmt::format("good-{}", i)));
        }
    }
    judge_failure(suspicion.has_failed, cell);
    for (const Comparison& each : suspicion.measurements) {
        judge_measurement(each, cell);
    }
    if (request.is_stand_in && is_harmless(cell.finding)) {
        cell.finding = Finding::Error;
        cell.reason =
            "the night's image is gone, and one that was built again from its lock differs, so it proves nothing that " +
            cell.reason;
    }
    if (request.profile && check.profile_env.empty() && check.profile_keep.empty()) {
        workspace.reporter().warn("the check {} has no 'profile'", check.name);
    } else if (request.profile) {
        // The profiled run's figures do not count, since a profiler slows things down.
        check.env = overlay_env(check.env, check.profile_env);
        append(check.keep, check.profile_keep);
        run_once(request.suspect, "profile");
        cell.profile = directory / "profile";
    }
}

void add_measurement(const Comparison& comparison, bool takes_new, Suspicion& suspicion) {
    if (comparison.trend == Trend::Regressed || (comparison.trend == Trend::New && takes_new)) {
        suspicion.measurements.push_back(comparison);
    }
    if (!suspicion.last_good) {  // the worst measurement comes first
        suspicion.last_good = comparison.expected.last_good;
    }
}

}  // namespace

std::vector<Suspicion> find_suspicions(const Results& results, const Report& report,
                                       const History& history, bool takes_new) {
    std::multimap<std::string, const Comparison*> measurements;
    for (const Comparison& each : report.measurements) {
        measurements.emplace(each.measurement.cell, &each);
    }
    std::map<std::string, CellId> ids;
    for (const auto& [id, outcome] : report.outcomes) {
        ids[id.label] = id;
    }
    const Trial night = Trial::of(results);
    std::vector<Suspicion> suspicions;
    std::set<std::string> seen;
    for (const CheckResult& check : results.outcomes()) {
        const std::string label = check.label();
        if (!night.cells.contains(label) || !seen.insert(label).second) {
            continue;
        }
        Suspicion suspicion{.row = night.cells.at(label),
                            .has_failed = is_failure(night.cells.at(label).status)};
        for (auto [each, end] = measurements.equal_range(label); each != end; ++each) {
            add_measurement(*each->second, takes_new, suspicion);
        }
        if (suspicion.has_failed && ids.contains(label)) {
            suspicion.record = TrackRecord::of(
                history.nights_until(ids.at(label), report.outcomes.at(ids.at(label))));
        }
        if (const auto& pass = suspicion.record.last_pass) {
            suspicion.last_good = *pass->origin;
        } else if (!suspicion.last_good && suspicion.has_failed) {
            suspicion.last_good = history.last_measured(label, results.image());
        }
        if (suspicion.has_failed || !suspicion.measurements.empty()) {
            suspicions.push_back(std::move(suspicion));
        }
    }
    return suspicions;
}

std::vector<CheckStatus> RerunCell::statuses(const std::vector<Trial>& trials) const {
    return transformed(trials, [&](const Trial& trial) { return trial.cells.at(label).status; });
}

std::vector<RerunCell> rerun(const std::vector<Suspicion>& suspicions, const RerunRequest& request,
                             Workspace& workspace) {
    std::vector<RerunCell> cells(suspicions.size());
    parallel_for(cells.size(), request.trials.jobs, [&](std::size_t i) {
        RerunCell& cell = cells[i] = {.label = suspicions[i].row.label()};
        try {
            rerun_cell(suspicions[i], request, workspace, cell);
        } catch (const Error& error) {
            cell.finding = Finding::Error;
            cell.reason = error.what();
        }
    });
    return cells;
}

void to_json(Json& json, const RerunCell& cell) {
    json = {
        {"cell", cell.label},           {"verdict", to_string(cell.finding)},
        {"reason", cell.reason},        {"good_image", cell.good ? cell.good->with_digest() : ""},
        {"profile", cell.profile},      {"statuses", cell.statuses(cell.of_suspect)},
        {"measurements", Json::array()}};
    for (const auto& [name, samples] : cell.measurements) {
        json["measurements"].push_back({{"name", name},
                                        {"verdict", to_string(samples.judge())},
                                        {"baseline", samples.baseline},
                                        {"suspect", samples.suspect},
                                        {"good", samples.good}});
    }
}

}  // namespace graft
