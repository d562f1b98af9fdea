#include "checks/results_directory.hpp"

#include <fmt/core.h>

#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/pattern.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The cell itself is the first case, since it can fail with none of its tests failing.
TestSuite as_suite(const CheckResult& check) {
    TestCase whole{.group = check.name,
                   .name = check.cell.empty() ? check.name : check.cell,
                   .status = check.status,
                   .message = check.reason,
                   .seconds = check.seconds};
    for (const MetricValue& metric : check.metrics) {
        whole.properties[metric.name] = metric.value ? fmt::format("{}", *metric.value) : "";
    }
    TestSuite suite{.name = check.label(), .cases = {whole}};
    append(suite.cases, check.tests);
    return suite;
}

/// A run's kept files are no results, whatever their names.
std::vector<fs::path> result_files_in(const fs::path& top, const fs::path& below) {
    const fs::path own = top / below / ResultsDirectory::kResultFile;
    std::vector<fs::path> files = path_exists(own) ? std::vector{own} : std::vector<fs::path>();
    for (const std::string& name : list_directory(top / below)) {
        if (fs::is_directory(fs::symlink_status(top / below / name)) && !is_trial(below / name) &&
            (name != "kept" || !path_exists(own))) {
            append(files, result_files_in(top, below / name));
        }
    }
    return files;
}

}  // namespace

void ResultsDirectory::discard_verdict(const fs::path& path) {
    if (path.empty() || (path_exists(path) && !fs::is_directory(path))) {
        throw Error::bad_input("--results: '{}' is not a directory", path.native());
    }
    remove_tree(path / kResultFile);
    remove_tree(path / kJunitFile);
}

ResultsDirectory::ResultsDirectory(fs::path path) : path_(std::move(path)) {
    in_context("--results", [&] { make_directories(path_); });
}

std::string ResultsDirectory::log_for(const Check& check) const {
    make_directories(path_ / "logs");
    return fmt::format("logs/{}.log", file_name_of(check));
}

std::string ResultsDirectory::kept_for(const Check& check) const {
    std::string name = "kept/" + file_name_of(check);
    remove_tree(path_ / name);
    return name;
}

void ResultsDirectory::write(const Results& results) const {
    std::vector<TestSuite> suites;
    const bool is_apart = results.lists_suite_apart();
    for (const CheckResult& check : results.checks) {
        if (!is_apart || !check.is_unchosen()) {
            suites.push_back(as_suite(check));
        }
    }
    replace_file(path_ / kJunitFile, format_junit(suites), Durability::Synced);
    replace_file(path_ / kResultFile, pretty_json(results), Durability::Synced);
}

bool is_trial(const fs::path& directory) {
    static const Pattern kTrial(
        R"((?:^|/)(?:rerun/[^/]+/(?:suspect-\d+|good-\d+|profile)|bisect/[0-9a-f]{7,}/\d+|triage/runs-\d+)(?:/|$))");
    return kTrial.last_match(directory.native()).has_value();
}

std::vector<Results> load_results(const Strings& paths) {
    std::vector<fs::path> files;
    for (const std::string& path : paths) {
        const std::vector<fs::path> found =
            fs::is_directory(path) ? result_files_in(path, {}) : std::vector<fs::path>{path};
        if (found.empty()) {
            throw Error::not_found("{} holds no {}", path, ResultsDirectory::kResultFile)
                .with_hint(
                    "name the results directory of 'graft publish' or 'graft check'; one whose build failed leaves none, and its own error says why");
        }
        append(files, found);
    }
    return transformed(files, Results::load);
}

std::string file_name_of(const Check& check) {
    constexpr std::size_t kLongest = 240;
    std::string name =
        percent_encode(check.name) + (check.cell.empty() ? "" : "@") + percent_encode(check.cell);
    if (name.starts_with('.')) {
        name.replace(0, 1, "%2E");
    }
    return name.size() <= kLongest ? name : name.substr(0, kLongest / 2) + Digest::of(name).brief();
}

}  // namespace graft
