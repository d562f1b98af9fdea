#include "report/rerun/rerun.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/candidate.hpp"
#include "report/output/sections.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// A cell that failed or regressed.
struct Suspicion {
    std::string label;
    bool has_failed = false;
    std::vector<const Comparison*> measurements;
    std::optional<Origin> last_good;
};

std::vector<Suspicion> find_suspicions(const RerunRequest& request) {
    std::vector<Suspicion> suspicions;
    const Trial night = Trial::of(request.results);
    for (const CheckResult& check : request.results.checks) {
        Suspicion suspicion{.label = check.label(),
                            .has_failed = night.cells.contains(check.label()) &&
                                          is_failure(night.cells.at(check.label()).status)};
        for (const Comparison& each : request.report.measurements) {
            if (each.measurement.cell != check.label()) {
                continue;
            }
            if (each.trend == Trend::Regressed || (each.trend == Trend::New && request.against)) {
                suspicion.measurements.push_back(&each);
            }
            if (!suspicion.last_good) {  // the worst measurement comes first
                suspicion.last_good = each.expected.last_good;
            }
        }
        if (!suspicion.last_good && suspicion.has_failed) {
            suspicion.last_good =
                request.history.last_measured(check.label(), request.results.image());
        }
        if ((suspicion.has_failed || !suspicion.measurements.empty()) &&
            request.selection.selects(
                {.name = check.name, .cell = check.cell, .fields = check.fields})) {
            suspicions.push_back(suspicion);
        }
    }
    return suspicions;
}

std::vector<CheckStatus> statuses_in(const std::vector<Trial>& trials, const std::string& label) {
    return transformed(trials, [&](const Trial& trial) { return trial.cells.at(label).status; });
}

NamedImage find_image(const Location& location, Workspace& workspace) {
    return {.name = display_name(location.place), .image = workspace.find(location)};
}

std::optional<NamedImage> find_last_good_image(const Suspicion& suspicion, Workspace& workspace) {
    try {
        if (suspicion.last_good) {
            return find_image(Location::parse(suspicion.last_good->image), workspace);
        }
    } catch (const Error& error) {
        workspace.reporter().warn("going on without the last good image: {}", error.what());
    }
    return std::nullopt;
}

void judge_failure(bool failed_before, const std::vector<Trial>& suspect,
                   const std::vector<Trial>& good, RerunCell& cell) {
    const std::vector<CheckStatus> of_good = statuses_in(good, cell.label);
    cell.statuses = statuses_in(suspect, cell.label);
    cell.finding = judge_statuses(failed_before, cell.statuses, of_good);
    if (cell.finding == Finding::Noise) {
        return;
    }
    const auto passes = [](const std::vector<CheckStatus>& statuses) {
        return fmt::format("passed {} of {} times",
                           std::ranges::count(statuses, CheckStatus::Passed), statuses.size());
    };
    const std::string& reason = suspect.back().cells.at(cell.label).reason;
    cell.reason = fmt::format("it {}{}{}{}", passes(cell.statuses),
                              good.empty() ? "" : ", and the good image " + passes(of_good),
                              reason.empty() ? "" : ": ", reason);
}

void judge_measurement(const Comparison& comparison, const std::vector<Trial>& suspect,
                       const std::vector<Trial>& good, RerunCell& cell) {
    const MetricSpec& spec = comparison.measurement.spec;
    const std::string name = spec.id.name();
    const bool is_same_gpu = std::ranges::all_of(suspect, [&](const Trial& trial) {
        return !trial.measurements.contains(name) ||
               is_one_of(trial.measurements.at(name).spec.id.gpu, {spec.id.gpu, ""});
    });
    const Samples& samples = cell.measurements[name] = {
        .tolerance = spec.tolerance,
        .baseline = is_same_gpu ? comparison.expected.baseline : std::nullopt,
        .suspect = values_in(suspect, name),
        .good = values_in(good, name)};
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

void rerun_cell(const Suspicion& suspicion, const NamedImage& suspect,
                const std::optional<NamedImage>& against, const RerunRequest& request,
                const Sandbox& sandbox, Workspace& workspace, RerunCell& cell) {
    Suite suite = request.suite;
    suite.checks = {find_cell(cell.label, suite.checks)};
    Check& check = suite.checks.front();
    const fs::path directory = request.directory / file_name_of(check);
    remove_tree(directory);
    const auto run_once = [&](const NamedImage& image, const std::string& name) {
        workspace.reporter().note("rerun {}: {}", check.label(), name);
        return Trial::run(suite, image, directory / name, sandbox, workspace);
    };

    const auto good = against ? against : find_last_good_image(suspicion, workspace);
    if (good) {
        cell.good_image = fmt::format("{}@{}", good->name, good->image.digest().str());
    }
    std::vector<Trial> of_suspect;
    std::vector<Trial> of_good;
    for (std::size_t i = 1; i <= request.repeats; ++i) {
        of_suspect.push_back(run_once(suspect, fmt::format("suspect-{}", i)));
        if (good) {
            of_good.push_back(run_once(*good, fmt::format("good-{}", i)));
        }
    }
    judge_failure(suspicion.has_failed, of_suspect, of_good, cell);
    for (const Comparison* each : suspicion.measurements) {
        judge_measurement(*each, of_suspect, of_good, cell);
    }

    if (request.profile && check.profile_env.empty() && check.profile_keep.empty()) {
        workspace.reporter().warn("the check {} has no 'profile'", check.name);
    } else if (request.profile) {
        // The profiled run's figures do not count, since a profiler slows things down.
        check.env = overlay_env(check.env, check.profile_env);
        append(check.keep, check.profile_keep);
        run_once(suspect, "profile");
        cell.profile = directory / "profile";
    }
}

}  // namespace

std::vector<RerunCell> rerun(const RerunRequest& request, const Sandbox& sandbox,
                             Workspace& workspace) {
    const std::vector<Suspicion> suspicions = find_suspicions(request);
    std::vector<RerunCell> cells;
    if (suspicions.empty()) {
        return cells;
    }
    const NamedImage suspect{.name = request.results.image_name,
                             .image = workspace.find(Location::parse(request.results.image()))};
    const auto against =
        request.against ? std::optional(find_image(*request.against, workspace)) : std::nullopt;
    for (const Suspicion& suspicion : suspicions) {
        RerunCell& cell = cells.emplace_back(RerunCell{.label = suspicion.label});
        try {
            rerun_cell(suspicion, suspect, against, request, sandbox, workspace, cell);
        } catch (const Error& error) {
            cell.finding = Finding::Error;
            cell.reason = error.what();
        }
    }
    return cells;
}

void to_json(Json& json, const RerunCell& cell) {
    json = {{"cell", cell.label},           {"verdict", to_string(cell.finding)},
            {"reason", cell.reason},        {"good_image", cell.good_image},
            {"profile", cell.profile},      {"statuses", cell.statuses},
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
