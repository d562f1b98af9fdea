#include "checks/junit.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "support/glob.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

TestCase case_of(const pugi::xml_node& node) {
    TestCase test{.group = node.attribute("classname").value(),
                  .name = node.attribute("name").value(),
                  .seconds = parse_number(node.attribute("time").value()).value_or(0),
                  .suite = node.parent().attribute("name").value(),
                  .started = node.parent().attribute("timestamp").value()};
    if (std::string_view(node.attribute("status").value()) == "notrun") {  // googletest's
        test.status = CheckStatus::Skipped;
    }
    // The gravest is last: a test that was skipped can still fail in its teardown.
    for (const auto& [tag, status] :
         {std::pair("skipped", CheckStatus::Skipped), std::pair("error", CheckStatus::Error),
          std::pair("failure", CheckStatus::Failed)}) {
        if (const pugi::xml_node outcome = node.child(tag); !outcome.empty()) {
            test.status = status;
            test.message = outcome.attribute("message").as_string(outcome.text().get());
        }
    }
    for (const pugi::xml_node property : node.child("properties").children("property")) {
        test.properties[property.attribute("name").value()] = property.attribute("value").value();
    }
    return test;
}

class CaseCollector final : public pugi::xml_tree_walker {
public:
    bool for_each(pugi::xml_node& node) override {
        const std::string_view tag = node.name();
        // A suite that broke outside its tests counts as one more.
        if (tag == "testcase" || (tag == "testsuite" && (!node.child("error").empty() ||
                                                         !node.child("failure").empty()))) {
            const TestCase& added = cases_.emplace_back(case_of(node));
            require_count_within(cases_.size(), kMaxCases, "test cases");
            require_size_within(repeated_ += added.suite.size() + added.started.size(),
                                kMaxResultFile, "the sum of its cases' suite names");
        }
        return true;
    }

    std::vector<TestCase> take() { return std::move(cases_); }

private:
    static constexpr std::size_t kMaxCases = 2'000'000;

    std::vector<TestCase> cases_;
    std::size_t repeated_ = 0;
};

/// XML has no spelling for most control characters, or for bytes that are not UTF-8.
void set(pugi::xml_node node, const char* attribute, const std::string& text) {
    const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
    std::string valid = is_ascii ? text : parse_json(compact_json(text)).get<std::string>();
    std::ranges::replace_if(
        valid, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, ' ');
    node.append_attribute(attribute) = valid.c_str();
}

void add_case(const TestCase& test, pugi::xml_node suite) {
    pugi::xml_node node = suite.append_child("testcase");
    set(node, "classname", test.group);
    set(node, "name", test.name);
    set(node, "time", fmt::format("{:.3f}", test.seconds));
    pugi::xml_node properties =
        test.properties.empty() ? pugi::xml_node() : node.append_child("properties");
    for (const auto& [name, value] : test.properties) {
        const pugi::xml_node property = properties.append_child("property");
        set(property, "name", name);
        set(property, "value", value);
    }
    if (test.status != CheckStatus::Passed) {
        constexpr std::array kTags{"", "failure", "error", "skipped", "skipped"};
        const pugi::xml_node outcome =
            node.append_child(kTags.at(static_cast<std::size_t>(test.status)));
        set(outcome, "type", std::string(to_string(test.status)));
        set(outcome, "message", test.message);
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

std::vector<TestCase> parse_junit(std::string xml, std::string_view what) {
    in_context(what, [&] {
        constexpr std::size_t kMaxParts = 20'000'000;  // each takes up to 64 bytes
        const auto parts = std::ranges::count_if(xml, [](char c) { return c == '<' || c == '='; });
        require_count_within(static_cast<std::size_t>(parts), kMaxParts, "tags and attributes");
    });
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer_inplace(xml.data(), xml.size());
        parsed.status != pugi::status_ok) {
        throw Error(ErrorKind::BadInput, fmt::format("{} is not XML, or is cut off: {}", what,
                                                     to_lower(parsed.description())));
    }
    if (!std::string_view(document.document_element().name()).starts_with("testsuite")) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("{} is not JUnit XML: it has no <testsuite>", what));
    }
    CaseCollector collector;
    in_context(what, [&] { document.traverse(collector); });
    return collector.take();
}

std::string format_junit(const std::vector<TestSuite>& suites) {
    pugi::xml_document document;
    pugi::xml_node top = document.append_child("testsuites");
    for (const auto& [name, cases] : suites) {
        pugi::xml_node suite = top.append_child("testsuite");
        const auto count = [&](CheckStatus status) {
            return std::ranges::count(cases, status, &TestCase::status);
        };
        set(suite, "name", name);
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
