#include "checks/cell/test_cases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The property of an excused test that holds the status which it really had.
constexpr const char* kExcused = "graft.known-bad";

void excuse_test(TestCase& test, CheckResult& result) {
    const auto entry = std::ranges::find_if(result.known_bad, [&](const KnownBad& each) {
        return !each.test_case.empty() && test.matches(each.test_case);
    });
    if (entry == result.known_bad.end() || test.is_about_run) {
        return;
    }
    if (test.status == CheckStatus::Passed) {
        result.passing_again.push_back(test.label());
    } else {
        test.properties[kExcused] = to_string(test.status);
        test.status = CheckStatus::KnownBad;
        test.message = entry->describe();
    }
}

}  // namespace

Strings take_test_cases(const Check& check, const CellFiles& files, CheckResult& result) {
    Strings problems;
    for (const std::string& glob : check.junit) {
        try {
            for (const std::string& path : files.written(glob)) {
                std::ranges::move(parse_junit(read_all(*files.open(path), kMaxResultFile), path),
                                  std::back_inserter(result.tests));
            }
        } catch (const Error& error) {
            problems.push_back(fmt::format("junit: {}", error.what()));
        }
    }
    const bool none_ran = std::ranges::all_of(
        result.tests, [](const TestCase& test) { return test.status == CheckStatus::Skipped; });
    Strings failed;
    for (TestCase& test : result.tests) {
        result.has_test_properties = result.has_test_properties || !test.properties.empty();
        excuse_test(test, result);
        if (test.is_about_run) {
            problems.push_back("junit: " + test.message);
        } else if (is_failure(test.status)) {
            failed.push_back(test.label());
        }
    }
    if (!failed.empty()) {
        problems.push_back(fmt::format("{} of {} tests failed: {}", failed.size(),
                                       result.tests.size(), list_briefly(failed)));
    }
    if (!check.junit.empty() && problems.empty() && none_ran) {
        problems.emplace_back("junit: no test ran");
    }
    return problems;
}

bool failed_as_known(const TestCase& test) {
    return test.status == CheckStatus::KnownBad &&
           test.properties.at(kExcused) != to_string(CheckStatus::Skipped);
}

}  // namespace graft
