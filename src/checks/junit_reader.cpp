// Reads JUnit XML. The format has no specification, so the rules here follow its producers.

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>

#include "checks/junit.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool has_attribute(const pugi::xml_node& node, const char* name) {
    return !node.attribute(name).empty();
}

std::optional<std::uint64_t> declared(const pugi::xml_node& suite, const char* total) {
    return parse_unsigned(trim(suite.attribute(total).value()));
}

std::size_t count_failure_elements(const pugi::xml_node& node) {
    return static_cast<std::size_t>(std::ranges::count_if(node, [](const pugi::xml_node& child) {
        return is_one_of(child.name(), {"failure", "error"});
    }));
}

bool is_skipped_by_googletest(const pugi::xml_node& node) {
    return std::string_view(node.attribute("result").value()) == "skipped";
}

CheckStatus status_by_attributes(const pugi::xml_node& node) {
    const std::string status = to_lower(trim(node.attribute("status").value()));
    if (is_one_of(status, {"fail", "failed", "failure"})) {
        return CheckStatus::Failed;
    }
    if (status == "error") {
        return CheckStatus::Error;
    }
    // With --gtest_list_tests, GoogleTest writes each test's name and place, and runs nothing.
    const bool is_only_listed =
        status.empty() && has_attribute(node, "line") && !has_attribute(node, "time") &&
        std::string_view(node.parent().parent().attribute("name").value()) == "AllTests";
    return is_only_listed || is_skipped_by_googletest(node) ||
                   is_one_of(status, {"notrun", "disabled", "skip", "skipped"})
               ? CheckStatus::Skipped
               : CheckStatus::Passed;
}

TestCase fault_of_run(std::string suite, std::string message) {
    return {.group = suite,
            .name = "the run",
            .status = CheckStatus::Error,
            .message = std::move(message),
            .suite = std::move(suite),
            .is_about_run = true};
}

TestCase case_of(const pugi::xml_node& node) {
    TestCase test{.group = node.attribute("classname").value(),
                  .name = node.attribute("name").value(),
                  .status = status_by_attributes(node),
                  .seconds = parse_number(node.attribute("time").value()).value_or(0),
                  .suite = node.parent().attribute("name").value(),
                  .started = node.parent().attribute("timestamp").value()};
    // The gravest outcome comes last: a test that was skipped can still fail in its teardown.
    for (const auto& [tag, status] :
         {std::pair("skipped", CheckStatus::Skipped), std::pair("error", CheckStatus::Error),
          std::pair("failure", CheckStatus::Failed)}) {
        if (const pugi::xml_node outcome = node.child(tag);
            !outcome.empty() && (is_failure(status) || !is_failure(test.status))) {
            test.status = status;
            test.message = outcome.attribute("message").as_string(outcome.text().get());
        }
    }
    // CTest fails a test that it could not start, yet writes it as skipped. Its real skips give the
    // test property that asked for them, such as SKIP_RETURN_CODE.
    if (test.status == CheckStatus::Skipped && !test.message.empty() &&
        std::string_view(node.attribute("status").value()) == "notrun" &&
        has_attribute(node.parent(), "hostname") && !test.message.starts_with("SKIP_")) {
        test.status = CheckStatus::Error;
    }
    // GoogleTest's fail-fast mode skips the later tests unstarted, which leaves them dated 1970.
    test.was_cut_off = is_skipped_by_googletest(node) &&
                       std::string_view(node.attribute("timestamp").value()).starts_with("19");
    if (test.name.empty() && test.group.empty() && !is_failure(test.status)) {  // pytest does this
        return fault_of_run(test.suite, "it was aborted in the middle of a test");
    }
    for (const pugi::xml_node property : node.child("properties").children("property")) {
        test.properties[property.attribute("name").value()] = property.attribute("value").value();
    }
    return test;
}

/// What was found below one element.
struct CaseTally {
    std::size_t cases = 0;
    std::size_t passes = 0;
    /// A case counts once for each of its failures, as it does in most producers' totals.
    std::size_t failures = 0;
    /// pytest's `tests` includes subtests, and Catch2's and doctest's is a count of assertions.
    bool declares_more_than_cases = false;
    bool is_contradicted = false;

    void add(const CaseTally& inner) {
        cases += inner.cases;
        passes += inner.passes;
        failures += inner.failures;
        declares_more_than_cases = declares_more_than_cases || inner.declares_more_than_cases;
        is_contradicted = is_contradicted || inner.is_contradicted;
    }
};

/// Says how the suite's totals hide a failure or a test that never ran, or returns "".
std::string contradiction_in(const pugi::xml_node& suite, const CaseTally& found) {
    const auto tests = declared(suite, "tests");
    const std::uint64_t failures =
        declared(suite, "failures").value_or(0) + declared(suite, "errors").value_or(0);
    if (failures > found.failures) {
        return fmt::format("it counts {} as failed, and lists {}", failures, found.failures);
    }
    if (tests > found.cases && !found.declares_more_than_cases) {
        return fmt::format("it counts {} tests, and lists {}", tests.value_or(0), found.cases);
    }
    if (tests && found.passes > 0 && declared(suite, "skipped").value_or(0) >= tests &&
        (tests > 0 || !found.declares_more_than_cases)) {
        return fmt::format("it counts no test as run, and lists {} as passed", found.passes);
    }
    return "";
}

class JunitReader final : public pugi::xml_tree_walker {
public:
    bool for_each(pugi::xml_node& node) override {
        close_suites_from(depth());
        const std::string_view tag = node.name();
        const bool is_suite = tag.starts_with("testsuite");
        if (is_suite) {
            open_.push_back({.node = node, .depth = depth(), .first = cases_.size()});
        }
        // A suite that broke outside its tests counts as one more.
        if (!open_.empty() &&
            (tag == "testcase" || (is_suite && count_failure_elements(node) > 0))) {
            open_.back().found.add(add_case(node));
        }
        return true;
    }

    std::vector<TestCase> take() {
        close_suites_from(0);
        return std::move(cases_);
    }

private:
    static constexpr std::size_t kMaxCases = 2'000'000;

    struct OpenSuite {
        pugi::xml_node node;
        int depth = 0;
        /// The position in `cases_` of the suite's first case.
        std::size_t first = 0;
        CaseTally found;
    };

    void close_suites_from(int level) {
        while (!open_.empty() && open_.back().depth >= level) {
            OpenSuite suite = open_.back();
            open_.pop_back();
            finish_suite(suite.node, suite.first, suite.found);
            if (!open_.empty()) {
                open_.back().found.add(suite.found);
            }
        }
    }

    CaseTally add_case(const pugi::xml_node& node) {
        const TestCase& test = cases_.emplace_back(case_of(node));
        require_count_within(cases_.size(), kMaxCases, "test cases");
        require_size_within(repeated_ += test.suite.size() + test.started.size(), kMaxResultFile,
                            "the sum of its cases' suite names");
        return {.cases = 1,
                .passes = test.status == CheckStatus::Passed ? 1U : 0U,
                .failures = std::max<std::size_t>(count_failure_elements(node),
                                                  is_failure(test.status) ? 1 : 0)};
    }

    void finish_suite(const pugi::xml_node& suite, std::size_t first, CaseTally& found) {
        const bool is_like_pytests = has_attribute(suite, "hostname") &&
                                     has_attribute(suite, "timestamp") &&
                                     !has_attribute(suite, "disabled");
        found.declares_more_than_cases = found.declares_more_than_cases || is_like_pytests ||
                                         has_attribute(suite, "doctest_version");
        if (!suite.child("testcase").empty() && suite.child("testsuite").empty() &&
            (is_like_pytests || declared(suite, "tests").value_or(found.cases) < found.cases)) {
            merge_attempts(first);
        }
        if (const std::string problem = contradiction_in(suite, found);
            !problem.empty() && !found.is_contradicted) {
            cases_.push_back(fault_of_run(suite.attribute("name").value(), problem));
            found.is_contradicted = true;
        }
    }

    /// pytest writes a case for each attempt at a test, and another if its teardown fails too. The
    /// first failure stands for them all, or else the last attempt.
    void merge_attempts(std::size_t first) {
        std::map<std::string, std::size_t> positions;
        std::size_t end = first;
        for (std::size_t i = first; i < cases_.size(); ++i) {
            const auto [entry, is_new] = positions.try_emplace(cases_[i].label(), end);
            end += is_new ? 1 : 0;
            if (entry->second != i && (is_new || !is_failure(cases_[entry->second].status))) {
                cases_[entry->second] = std::move(cases_[i]);
            }
        }
        cases_.resize(end);
    }

    std::vector<OpenSuite> open_;
    std::vector<TestCase> cases_;
    std::size_t repeated_ = 0;
};

}  // namespace

std::vector<TestCase> parse_junit(std::string xml, std::string_view what) {
    in_context(what, [&] {
        constexpr std::size_t kMaxParts = 20'000'000;  // each takes up to 64 bytes
        const auto parts = std::ranges::count_if(xml, [](char c) { return c == '<' || c == '='; });
        require_count_within(static_cast<std::size_t>(parts), kMaxParts, "tags and attributes");
    });
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer_inplace(xml.data(), xml.size());
        parsed.status != pugi::status_ok) {
        throw Error::bad_input("{} is not XML, or is cut off: {}", what,
                               to_lower(parsed.description()));
    }
    if (!std::string_view(document.document_element().name()).starts_with("testsuite")) {
        throw Error::bad_input("{} is not JUnit XML: it has no <testsuite>", what);
    }
    JunitReader reader;
    in_context(what, [&] { document.traverse(reader); });
    return reader.take();
}

}  // namespace graft
