#include "report/night.hpp"

#include <algorithm>

#include "checks/results_directory.hpp"
#include "report/formats/formats.hpp"
#include "support/json.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// The first result of a large suite is read again, for its list of cells.
Results with_whole_suite(Results results, Night& night) {
    const std::pair suite(results.digest, results.unread_suite);
    if (results.unread_suite.empty() || night.known_suites.contains(suite)) {
        return results;
    }
    Results whole = Results::parse(parse_json(read_text_file(results.file)), results.file);
    night.known_suites.insert(suite);
    return whole;
}

bool add_json(const Json& json, const fs::path& file, Night& night) {
    if (json.contains("checks") && json.contains("image")) {
        add_graft_results(with_whole_suite(Results::parse(json, file), night), night);
    } else if (is_atom_result(json, file)) {
        add_atom_result(json, file, night);
    } else {
        return false;
    }
    return true;
}

/// Returns whether the file has a known format. An unreadable file becomes a failed test, so that
/// the others are still reported.
bool add_file(const fs::path& file, Night& night) {
    throw_if_cancelled();
    try {
        if (to_lower(file.extension().native()) != ".xml") {
            return decode_json(with_non_finite_as_null(Results::read_briefly(file)), "it",
                               ErrorKind::BadInput,
                               [&](const Json& json) { return add_json(json, file, night); });
        }
        add_junit(parse_junit(read_all(*InputFile(file).open(), kMaxResultFile), "it"), file,
                  night);
    } catch (const Error& error) {
        night.add_failure("input", file, error.what());
    }
    return true;
}

/// A results directory's junit.xml repeats its result.json, and its kept files are no results.
void find_files(const fs::path& top, const fs::path& below, std::vector<fs::path>& files) {
    const fs::path directory = top / below;
    const bool is_results_directory = path_exists(directory / ResultsDirectory::kResultFile) &&
                                      path_exists(directory / ResultsDirectory::kJunitFile);
    for (const std::string& name : list_directory(directory)) {
        const std::string extension = to_lower(fs::path(name).extension().native());
        if (is_trial(below / name) ||
            (is_results_directory && (name == "kept" || name == ResultsDirectory::kJunitFile))) {
            continue;
        }
        if (fs::is_directory(fs::symlink_status(directory / name))) {
            find_files(top, below / name, files);
        } else if (extension == ".json" || extension == ".xml") {
            files.push_back(directory / name);
        }
    }
}

void add_path(const fs::path& path, std::set<fs::path>& seen, Night& night) {
    if (!path_exists(path)) {
        throw Error::not_found("there is no {}", path.native())
            .with_hint("the run that should have written it may have ended early");
    }
    std::vector<fs::path> files;
    if (fs::is_directory(path)) {
        find_files(path, {}, files);
    } else {
        files.push_back(path);
    }
    const auto add_once = [&](const fs::path& file) {
        return !seen.insert(fs::weakly_canonical(file)).second || add_file(file, night);
    };
    if (std::ranges::count_if(files, add_once) == 0) {
        throw Error::bad_input("{} holds no results", path.native())
            .with_hint(
                "a 'publish' whose build failed leaves none, and its own error says why; graft reads its own result.json, JUnit XML and ATOM's benchmark JSON");
    }
}

/// Gives the night what the settings say, in place of what its inputs do.
void settle_night(const NightSettings& settings, Night& night) {
    // All measurements get one time, since a night's jobs may end on both sides of midnight.
    const UnixTime time = settings.time.value_or(night.origin.time > 0 ? night.origin.time : now());
    const auto settle = [&](Origin& origin) {
        origin.time = time;
        origin.commit = settings.commit.empty() ? origin.commit : settings.commit;
    };
    settle(night.origin);
    if (!settings.gpu.empty()) {
        night.scope.gpus.insert(settings.gpu);
        night.scope.is_of_one_gpu = true;
    }
    for (Measurement& each : night.measurements) {
        settle(each.origin);
        each.spec.id.gpu = each.spec.id.gpu.empty() ? settings.gpu : each.spec.id.gpu;
        apply_overrides(settings.tolerances, each.spec);
    }
    const auto with_gpu = [&](CellId id) {
        id.gpu = id.gpu.empty() ? settings.gpu : id.gpu;
        return id;
    };
    for (auto& [id, outcome] : std::exchange(night.outcomes, {})) {
        Origin origin = *outcome.origin;
        settle(origin);
        outcome.origin = std::make_shared<const Origin>(origin);
        night.add_outcome(with_gpu(id), std::move(outcome));
    }
    for (NightTest& test : night.tests) {
        test.cell = test.cell ? std::optional(with_gpu(*test.cell)) : std::nullopt;
    }
}

void merge_repeats(Night& night, Reporter& reporter) {
    std::map<MeasurementId, std::vector<double>> values;
    std::erase_if(night.measurements, [&](const Measurement& each) {
        values[each.spec.id].push_back(each.value);
        return values[each.spec.id].size() > 1;
    });
    Strings repeated;
    for (Measurement& each : night.measurements) {
        if (const std::vector<double>& all = values[each.spec.id]; all.size() > 1) {
            each.value = each.spec.tolerance.typical(all);
            repeated.push_back(each.spec.id.name());
        }
    }
    if (!repeated.empty()) {
        reporter.warn("taking the median of what the inputs have more than once: {}",
                      list_briefly(repeated));
    }
}

}  // namespace

void Night::add_failure(std::string group, std::string name, std::string message) {
    tests.push_back({{.group = std::move(group),
                      .name = std::move(name),
                      .status = CheckStatus::Error,
                      .message = std::move(message)}});
}

void Night::add_outcome(const CellId& cell, CellOutcome outcome) {
    constexpr std::size_t kMostTests = 1'000;
    if (const auto other = outcomes.find(cell); other != outcomes.end()) {
        outcome.status = is_failure(other->second.status) ? other->second.status : outcome.status;
        append(outcome.failed_tests, other->second.failed_tests);
    }
    // With that many failures, the cell is broken as a whole.
    const std::set names(outcome.failed_tests.begin(), outcome.failed_tests.end());
    outcome.failed_tests =
        names.size() > kMostTests ? Strings() : Strings(names.begin(), names.end());
    outcomes[cell] = std::move(outcome);
}

void Night::note_origin(const Origin& of_input) {
    constexpr UnixTime kYear9999 = 253'370'764'800;
    origin = {.time = std::max(origin.time, of_input.time < kYear9999 ? of_input.time : 0),
              .image = origin.image.empty() ? of_input.image : origin.image,
              .commit = origin.commit.empty() ? of_input.commit : origin.commit};
}

Night night_of(const Results& results, const NightSettings& settings) {
    Night night;
    add_graft_results(results, night);
    settle_night(settings, night);
    return night;
}

Night read_night(const Strings& paths, const NightSettings& settings, Reporter& reporter) {
    Night night;
    std::set<fs::path> seen;
    for (const std::string& path : paths) {
        add_path(path, seen, night);
    }
    for (const TestCase& absent : night.attendance.absences(settings.expected, settings.gpu)) {
        night.tests.push_back({absent});
        night.accounted_for[Check::cell_label(absent.group, absent.name)].insert("");
    }
    settle_night(settings, night);
    merge_repeats(night, reporter);
    return night;
}

}  // namespace graft
