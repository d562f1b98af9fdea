#pragma once

#include <map>
#include <string>
#include <vector>

#include "checks/status.hpp"
#include "support/stream.hpp"

namespace graft {

inline constexpr std::size_t kMaxResultFile = 512 * kMiB;

struct TestCase {
    /// JUnit's `classname`.
    std::string group;
    std::string name;
    CheckStatus status = CheckStatus::Passed;
    std::string message;
    double seconds = 0;
    std::map<std::string, std::string> properties;
    /// The `name` and `timestamp` of the enclosing `<testsuite>`.
    std::string suite;
    std::string started;
    /// Whether the case stands for a fault of the whole run, which no known-bad entry can excuse.
    bool is_about_run = false;
    /// Whether the test was skipped only because an earlier one had failed.
    bool was_cut_off = false;

    /// "GROUP::NAME"
    [[nodiscard]] std::string label() const;
    /// The glob may give the test's name with or without its group.
    [[nodiscard]] bool matches(std::string_view glob) const;
};

/// `xml` is a file's bytes, in any of XML's usual encodings. Each test is listed once. A run that
/// was aborted, or whose totals contradict its cases, gets one more case with the status `error`.
std::vector<TestCase> parse_junit(std::string xml, std::string_view what);

struct TestSuite {
    std::string name;
    std::vector<TestCase> cases;
};

std::string format_junit(const std::vector<TestSuite>& suites);

}  // namespace graft
