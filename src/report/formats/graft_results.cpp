#include <algorithm>

#include "build/source_labels.hpp"
#include "checks/results_directory.hpp"
#include "report/formats/formats.hpp"
#include "support/text.hpp"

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
    const std::string name = host.gpus.empty() ? "" : host.gpus.front().name;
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

void add_cell(const CheckResult& check, const Measurement& common, Night& night) {
    night.tests.push_back(
        {.group = check.name, .name = check.cell, .status = check.status, .message = check.reason});
    for (TestCase test : check.tests) {
        test.group = check.label() + " " + test.group;
        night.tests.push_back(std::move(test));
    }
    if (check.status != CheckStatus::Passed) {
        night.accounted_for.insert(check.label());
    }
    for (const auto& [name, value, scale] : check.metrics) {
        if (value.value_or(1) <= 0 && scale.lower_is_better &&
            std::ranges::count(split("s ms us ns", ' '), scale.unit) > 0) {
            night.add_failure(check.label(), name, "its time is zero or less");
            night.tests.back().suite = check.label();
            night.accounted_for.insert(check.label());
        } else if (value && check.status != CheckStatus::KnownBad) {
            Measurement& measurement = night.measurements.emplace_back(common);
            measurement.value = *value;
            measurement.gauge = {
                .id = {.gpu = common.gauge.id.gpu, .subject = check.label(), .metric = name},
                .format = "graft",
                .unit = scale.unit,
                .tolerance = {.lower_is_better = scale.lower_is_better,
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
        if (test.status != CheckStatus::Passed || !cells.contains(test.suite)) {
            account_for(test, night);
        } else if (auto measurement = take_tileops_measurement(test)) {
            const Measurement& common = cells.at(test.suite);
            measurement->gauge.id.gpu = common.gauge.id.gpu;
            measurement->origin = common.origin;
            measurement->cell = common.cell;
            night.measurements.push_back(*std::move(measurement));
            night.formats.insert("junit");
        } else if (is_failure(test.status)) {
            account_for(test, night);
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
    night.formats.insert("graft");
    std::map<std::string, Measurement> cells;
    for (const CheckResult& check : results.checks) {
        const Measurement common{.gauge = {.id = {.gpu = gpu_of(check, results.host)}},
                                 .origin = origin,
                                 .cell = check.label(),
                                 .is_of_failed_cell = is_failure(check.status),
                                 .atom = atom_configuration_of(check.fields)};
        add_cell(check, common, night);
        cells[check.label()] = common;
        night.gpus.insert(common.gauge.id.gpu);
    }
    for (const std::string& problem : results.unproven) {
        night.add_failure("publish", "", problem);
    }
    if (results.checks.empty()) {
        night.add_failure("input", results.file, "it has no checks");
    }
    if (const fs::path junit = results.file.parent_path() / ResultsDirectory::kJunitFile;
        results.file.filename() == ResultsDirectory::kResultFile && path_exists(junit)) {
        add_inner_benchmarks(junit, cells, night);
    }
}

}  // namespace graft
