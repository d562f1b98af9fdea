#include "checks/junit.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "support/text/encoding.hpp"
#include "support/text/glob.hpp"

namespace graft {
namespace {

/// XML has no spelling for most control characters, or for bytes that are not UTF-8.
void set_attribute(pugi::xml_node node, const char* attribute, std::string_view text) {
    std::string valid = as_valid_utf8(text);
    std::ranges::replace_if(
        valid, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, ' ');
    node.append_attribute(attribute) = valid.c_str();
}

void add_case(const TestCase& test, pugi::xml_node suite) {
    pugi::xml_node node = suite.append_child("testcase");
    set_attribute(node, "classname", test.group);
    set_attribute(node, "name", test.name);
    set_attribute(node, "time", fmt::format("{:.3f}", test.seconds));
    pugi::xml_node properties =
        test.properties.empty() ? pugi::xml_node() : node.append_child("properties");
    for (const auto& [name, value] : test.properties) {
        const pugi::xml_node property = properties.append_child("property");
        set_attribute(property, "name", name);
        set_attribute(property, "value", value);
    }
    if (test.status != CheckStatus::Passed) {
        constexpr std::array kTags{"", "failure", "error", "skipped", "skipped"};
        const pugi::xml_node outcome =
            node.append_child(kTags.at(static_cast<std::size_t>(test.status)));
        set_attribute(outcome, "type", to_string(test.status));
        set_attribute(outcome, "message", test.message);
    }
}

}  // namespace

std::string TestCase::label() const {
    return group.empty() ? name : fmt::format("{}::{}", group, name);
}

bool TestCase::matches(std::string_view glob) const {
    return name_matches(glob, name) || name_matches(glob, label()) ||
           name_matches(glob, fmt::format("{}.{}", group, name));
}

std::string format_junit(const std::vector<TestSuite>& suites) {
    pugi::xml_document document;
    pugi::xml_node top = document.append_child("testsuites");
    for (const auto& [name, cases] : suites) {
        pugi::xml_node suite = top.append_child("testsuite");
        const auto count = [&](CheckStatus status) {
            return std::ranges::count(cases, status, &TestCase::status);
        };
        set_attribute(suite, "name", name);
        suite.append_attribute("tests") = cases.size();
        suite.append_attribute("failures") = count(CheckStatus::Failed);
        suite.append_attribute("errors") = count(CheckStatus::Error);
        suite.append_attribute("skipped") =
            count(CheckStatus::Skipped) + count(CheckStatus::KnownBad);
        for (const TestCase& test : cases) {
            add_case(test, suite);
        }
    }
    std::ostringstream text;
    document.save(text, " ");
    return text.str();
}

}  // namespace graft
