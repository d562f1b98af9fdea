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
    /// The `name` and `timestamp` of the suite that it was read from.
    std::string suite;
    std::string started;

    /// "GROUP::NAME"
    [[nodiscard]] std::string label() const;
    /// By its name, with or without its group.
    [[nodiscard]] bool matches(std::string_view glob) const;
};

/// `xml` is a file's bytes, in any of XML's usual encodings.
std::vector<TestCase> parse_junit(std::string xml, std::string_view what);

struct TestSuite {
    std::string name;
    std::vector<TestCase> cases;
};

std::string format_junit(const std::vector<TestSuite>& suites);

}  // namespace graft
