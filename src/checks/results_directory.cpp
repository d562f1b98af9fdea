#include "checks/results_directory.hpp"

#include <fmt/core.h>

#include "support/json.hpp"
#include "support/text/encoding.hpp"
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
