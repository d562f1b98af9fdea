#include "triage/trial.hpp"

#include <algorithm>

#include "checks/fingerprint.hpp"
#include "checks/run_checks.hpp"
#include "report/formats/formats.hpp"

namespace graft {

namespace {

/// The results in the directory, if they are of the same image and ran the same cells to an end.
std::optional<Trial> earlier_trial(const fs::path& directory, Suite suite,
                                   const std::function<bool(const Results&)>& is_same_image,
                                   const TrialSettings& settings, Workspace& workspace) {
    Results results;
    try {
        results = Results::load(directory / ResultsDirectory::kResultFile);
    } catch (const Error&) {
        return std::nullopt;
    }
    MountSources mounts(settings.own_paths, workspace);
    pin_copies(suite, {}, mounts);
    const auto fingerprints = set_of(
        suite.checks, [&](const Check& check) { return fingerprint_cell(check, suite.container); });
    std::erase_if(results.checks, [&](const CheckResult& result) {
        return result.status == CheckStatus::Error ||
               !fingerprints.contains(result.fingerprint.value_or(Digest()));
    });
    if (results.checks.size() != suite.checks.size() || !is_same_image(results)) {
        return std::nullopt;
    }
    workspace.reporter().note("taking the result in {}", directory.native());
    return Trial::of(results);
}

}  // namespace

Trial Trial::run(const Suite& suite, const NamedImage& image, const fs::path& directory,
                 const TrialSettings& settings, Workspace& workspace) {
    const auto is_same_image = [&](const Results& earlier) {
        return earlier.digest == image.image.digest();
    };
    if (auto earlier = settings.resumes
                           ? earlier_trial(directory, suite, is_same_image, settings, workspace)
                           : std::nullopt) {
        return *std::move(earlier);
    }
    ResultsDirectory::discard_verdict(directory);
    const ResultsDirectory output(directory);
    Results results = Results::about(image.name, image.image);
    run_checks(suite, {.jobs = settings.jobs, .own_paths = settings.own_paths},
               CheckSubject::in(settings.build.commands.require_sandbox(), image.image, workspace),
               output, results, workspace);
    output.write(results);
    results.file = directory / ResultsDirectory::kResultFile;
    return of(results);
}

Trial Trial::of(const Results& results) {
    Trial trial{.directory = results.file.parent_path()};
    for (const CheckResult& check : results.outcomes()) {
        if (check.status != CheckStatus::Skipped) {
            trial.cells[check.label()] = check;
        }
    }
    Night night;
    add_graft_results(results, night);
    for (const TestCase& test : night.tests) {  // such as a benchmark that passed with no number
        if (const auto cell = trial.cells.find(test.suite);
            cell != trial.cells.end() && is_failure(test.status) &&
            cell->second.status == CheckStatus::Passed) {
            cell->second.status = CheckStatus::Failed;
            cell->second.reason = test.label() + ": " + test.message;
        }
    }
    for (const Measurement& each : night.measurements) {
        trial.measurements[each.spec.id.name()] = each;
    }
    return trial;
}

Specimen::Specimen(ResolvedRecipe recipe, const Selection& selection, fs::path directory,
                   const TrialSettings& settings, Workspace& workspace)
    : recipe_(std::move(recipe)),
      record_(BuildRecord::of(recipe_.pinned, settings.build.created)),
      directory_(std::move(directory)),
      settings_(&settings),
      workspace_(&workspace) {
    selection.require_matches(recipe_.suite.checks);
    std::erase_if(recipe_.suite.checks,
                  [&](const Check& check) { return !selection.selects(check); });
}

Trial Specimen::trial(const std::string& name) {
    const fs::path directory = directory_ / name;
    const auto is_same_image = [&](const Results& earlier) {
        return earlier.record && record_.repeats(*earlier.record);
    };
    if (auto earlier = settings_->resumes ? earlier_trial(directory, recipe_.suite, is_same_image,
                                                          *settings_, *workspace_)
                                          : std::nullopt) {
        return *std::move(earlier);
    }
    if (!image_) {
        image_ = {.name = recipe_.pinned.recipe.name,
                  .image = build_image(recipe_.pinned, settings_->build, *workspace_).image};
    }
    return Trial::run(recipe_.suite, *image_, directory, *settings_, *workspace_);
}

std::vector<double> values_in(const std::vector<Trial>& trials, const std::string& name) {
    std::vector<double> values;
    for (const Trial& trial : trials) {
        if (const auto found = trial.measurements.find(name); found != trial.measurements.end()) {
            values.push_back(found->second.value);
        }
    }
    return values;
}

}  // namespace graft
