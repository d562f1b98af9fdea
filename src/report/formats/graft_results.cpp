#include <algorithm>

#include "checks/results_directory.hpp"
#include "report/formats/formats.hpp"
#include "resolve/source_labels.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The first `git` step's, or else an input's, as in the image's labels.
std::string commit_of(const Lock& lock) {
    for (const LockedStep& step : lock.steps) {
        for (const Pin& pin : step.pins) {
            if (const auto* git = std::get_if<LockedCommit>(&pin)) {
                return git->commit;
            }
        }
    }
    std::vector<SourceCommit> commits;
    add_input_commits(lock, commits);
    return commits.empty() ? "" : commits.front().commit;
}

/// Cards of one architecture differ in speed, so their name counts too.
std::string gpu_of(const CheckResult& check, const Host& host) {
    const std::string name = check.gpu_name.empty() ? host.gpu_name() : check.gpu_name;
    return std::string(trim(check.architecture + " " + name));
}

std::optional<AtomConfiguration> atom_configuration_of(CellFields fields) {
    const auto isl = parse_unsigned(fields["isl"].text);
    const auto osl = parse_unsigned(fields["osl"].text);
    const auto conc = parse_unsigned(fields["conc"].text);
    if (!isl || !osl || !conc) {
        return std::nullopt;
    }
    return AtomConfiguration{.backend = "ATOM",
                             .model = fields["display"].text,
                             .model_id = fields["model_path"].text,
                             .isl = *isl,
                             .osl = *osl,
                             .conc = *conc};
}

/// A cell that failed for its tests alone is no further failure.
bool is_told_by_its_tests(const CheckResult& check) {
    return check.status == CheckStatus::Failed &&
           std::ranges::any_of(check.tests, is_failure, &TestCase::status) &&
           std::ranges::all_of(check.metrics, [](const MetricValue& metric) {
               return metric.value && metric.scale.breach(*metric.value).empty();
           });
}

void add_cell(const CheckResult& check, const Measurement& common, Night& night) {
    const std::string& gpu = common.gauge.id.gpu;
    if (!is_told_by_its_tests(check)) {
        night.tests.push_back({.group = check.name,
                               .name = check.cell,
                               .status = check.status,
                               .message = check.reason});
    }
    for (TestCase test : check.tests) {
        test.group = check.label() + " " + test.group;
        night.tests.push_back(std::move(test));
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
            measurement.gauge = {.id = {.gpu = gpu, .subject = check.label(), .metric = name},
                                 .format = "graft",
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
            account_for(test, common.gauge.id.gpu, night);
        } else if (auto measurement = take_tileops_measurement(test)) {
            measurement->gauge.id.gpu = common.gauge.id.gpu;
            measurement->origin = common.origin;
            measurement->cell = common.cell;
            night.measurements.push_back(*std::move(measurement));
            night.scope.formats.insert("junit");
        } else if (is_failure(test.status)) {
            account_for(test, common.gauge.id.gpu, night);
            night.tests.push_back(test);
        }
    }
}

}  // namespace

void add_graft_results(const Results& results, Night& night) {
    const Origin origin{.time = results.started,
                        .image = results.image(),
                        .commit = results.record ? commit_of(results.record->lock) : ""};
    night.note_origin(origin);
    night.scope.formats.insert("graft");
    std::map<std::string, Measurement> cells;
    night.attendance.add(results);
    const bool is_quiet = !results.standing.empty();
    for (const CheckResult& check : is_quiet ? results.standing : results.checks) {
        if (check.is_unchosen()) {
            continue;
        }
        const Measurement common{.gauge = {.id = {.gpu = gpu_of(check, results.host)}},
                                 .origin = origin,
                                 .cell = check.label(),
                                 .is_of_failed_cell = is_failure(check.status),
                                 .is_standing = is_quiet,
                                 .atom = atom_configuration_of(check.fields)};
        add_cell(check, common, night);
        cells[check.label()] = common;
        night.scope.gpus.insert(common.gauge.id.gpu);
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
