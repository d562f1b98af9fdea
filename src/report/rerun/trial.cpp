#include "report/rerun/trial.hpp"

#include "report/formats/formats.hpp"

namespace graft {

Trial Trial::run(const Suite& suite, const NamedImage& image, const fs::path& directory,
                 const Sandbox& sandbox, Workspace& workspace) {
    ResultsDirectory::discard_verdict(directory);
    const ResultsDirectory output(directory);
    Results results = Results::about(image.name, image.image);
    run_checks(suite, {}, CheckSubject::in(sandbox, image.image, workspace), output, results,
               workspace);
    output.write(results);
    results.file = directory / ResultsDirectory::kResultFile;
    return of(results);
}

Trial Trial::of(const Results& results) {
    Trial trial;
    for (const CheckResult& check : results.checks) {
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
