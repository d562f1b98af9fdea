#include <algorithm>

#include "checks/results_directory.hpp"
#include "report/formats/formats.hpp"
#include "resolve/source_labels.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Cards of one architecture differ in speed, so their name counts too.
std::string gpu_of(const CheckResult& check, const Host& host) {
    const std::string name = check.gpu_name.empty() ? host.gpu_name() : check.gpu_name;
    return std::string(trim(check.architecture + " " + name));
}

/// A cell that failed only for its tests is not counted as one more failure.
bool failed_only_for_its_tests(const CheckResult& check) {
    return check.status == CheckStatus::Failed &&
           std::ranges::any_of(check.tests, is_failure, &TestCase::status) &&
           std::ranges::all_of(check.metrics, [](const MetricValue& metric) {
               return metric.value && metric.scale.breach(*metric.value).empty();
           });
}

/// Call this once the cell's tests are the night's from `first` on.
void add_outcome(const CheckResult& check, const Measurement& common, const fs::path& log,
                 std::size_t first, Night& night) {
    const CellId cell{.gpu = common.spec.id.gpu, .label = check.label()};
    for (NightTest& test : std::span(night.tests).subspan(first)) {
        test.cell = cell;
        test.log = log;
    }
    if (check.status == CheckStatus::Passed || is_failure(check.status)) {
        night.add_outcome(
            cell, {.origin = std::make_shared<const Origin>(common.origin),
                   .status = check.status,
                   .failed_tests = transformed(
                       filtered(check.tests,
                                [](const TestCase& test) { return is_failure(test.status); }),
                       &TestCase::label),
                   .fingerprint = check.fingerprint ? check.fingerprint->brief() : ""});
    }
}

void add_cell(const CheckResult& check, const Measurement& common, Night& night) {
    const std::string& gpu = common.spec.id.gpu;
    if (!failed_only_for_its_tests(check)) {
        night.tests.push_back({{.group = check.name,
                                .name = check.cell,
                                .status = check.status,
                                .message = check.reason}});
    }
    for (TestCase test : check.tests) {
        const std::string label = test.label();
        test.group = check.label() + " " + test.group;
        night.tests.push_back({std::move(test), std::nullopt, label});
    }
    if (check.status != CheckStatus::Passed) {
        night.accounted_for[check.label()].insert(gpu);
    }
    for (const auto& [name, value, scale] : check.metrics) {
        if (value.value_or(1) <= 0 && !scale.min && scale.better == Direction::Lower &&
            is_time_unit(scale.unit)) {
            night.add_failure(check.label(), name, "its time is zero or less");
            night.tests.back().suite = check.label();
            night.accounted_for[check.label()].insert(gpu);
        } else if (value && check.status != CheckStatus::KnownBad) {
            Measurement& measurement = night.measurements.emplace_back(common);
            measurement.value = *value;
            measurement.spec = {.id = {.gpu = gpu, .subject = check.label(), .metric = name},
                                .format = InputFormat::Graft,
                                .unit = scale.unit,
                                .tolerance = {.better = scale.better,
                                              .share = scale.tolerance.value_or(Tolerance().share),
                                              .floor = scale.floor.value_or(0)}};
        } else if (check.status == CheckStatus::Passed) {
            night.add_failure(check.label(), name, "the metric has no value");
        }
    }
}

void add_inner_benchmarks(const fs::path& junit, const std::map<std::string, Measurement>& cells,
                          Night& night) {
    for (TestCase& test : parse_junit(read_file(junit), junit.native())) {
        if (!cells.contains(test.suite)) {
            continue;
        }
        const Measurement& common = cells.at(test.suite);
        if (test.status != CheckStatus::Passed) {
            account_for(test, common.spec.id.gpu, night);
        } else if (auto measurement = take_tileops_measurement(test)) {
            measurement->spec.id.gpu = common.spec.id.gpu;
            measurement->origin = common.origin;
            measurement->cell = common.cell;
            night.measurements.push_back(*std::move(measurement));
            night.scope.formats.insert(InputFormat::Junit);
        } else if (is_failure(test.status)) {
            account_for(test, common.spec.id.gpu, night);
            night.tests.push_back({test});
        }
    }
}

}  // namespace

void add_graft_results(const Results& results, Night& night) {
    const SourceCommit source = results.record ? main_commit(results.record->lock) : SourceCommit();
    const Origin origin{.time = results.started, .image = results.image(), .commit = source.commit};
    night.note_origin(origin);
    if (source.commit == night.origin.commit) {
        night.repository = source.url;
    }
    append(night.tags, results.tags);
    for (const RerunRecord& rerun : results.reruns) {
        for (const std::string& name : rerun.measurements) {
            night.reruns[name] = std::max(night.reruns[name], rerun.finding);
        }
    }
    night.scope.formats.insert(InputFormat::Graft);
    std::map<std::string, Measurement> cells;
    night.attendance.add(results);
    const bool is_quiet = !results.standing.empty();
    for (const CheckResult& check : results.outcomes()) {
        if (check.is_unchosen()) {
            continue;
        }
        const Measurement common{.spec = {.id = {.gpu = gpu_of(check, results.host)}},
                                 .origin = origin,
                                 .cell = check.label(),
                                 .is_of_failed_cell = is_failure(check.status),
                                 .is_standing = is_quiet,
                                 .fields = check.fields};
        const std::size_t first = night.tests.size();
        add_cell(check, common, night);
        add_outcome(check, common, results.log_of(check), first, night);
        cells[check.label()] = common;
        night.scope.gpus.insert(common.spec.id.gpu);
    }
    for (const std::string& problem : results.unproven) {
        night.add_failure("publish", "", problem);
    }
    if (results.checks.empty()) {
        night.add_failure("input", results.file, "it has no checks");
    }
    if (const fs::path junit = results.file.parent_path() / ResultsDirectory::kJunitFile;
        !is_quiet && results.file.filename() == ResultsDirectory::kResultFile &&
        path_exists(junit)) {
        add_inner_benchmarks(junit, cells, night);
    }
}

}  // namespace graft
