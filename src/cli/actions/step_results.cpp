#include "cli/actions/step_results.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "cli/actions/workflow_commands.hpp"
#include "cli/plain_text.hpp"
#include "report/output/output.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The work is done by now, so a failure is a warning.
void append_to_step_file(const char* variable, std::string_view text, Reporter& reporter) {
    const auto path = environment_variable(variable);
    if (path && is_in_github_actions()) {
        try {
            write_all(open_file(*path, O_WRONLY | O_APPEND | O_CREAT).get(), text, *path);
        } catch (const Error& error) {
            reporter.warn("{}: {}", variable, error.what());
        }
    }
}

std::string describe_metrics(const CheckResult& check) {
    Strings values;
    for (const MetricValue& metric : check.metrics) {
        if (metric.value) {
            values.push_back(
                fmt::format("{} {}", metric.name, format_value(*metric.value, metric.scale.unit)));
        }
    }
    return join(values, ", ");
}

std::vector<Section> sections_of(const ImageOutcome& outcome) {
    Section problems{.title = "Problems", .header = {"Problem"}};
    for (const std::string& problem : outcome.problems) {
        problems.rows.push_back({problem});
    }
    Section checks{.title = "Checks", .header = {"Check", "Status", "GPU", "Metrics", "Reason"}};
    for (const CheckResult& check : outcome.checks) {
        if (check.status != CheckStatus::Skipped) {
            checks.rows.push_back({check.label(), std::string(to_string(check.status)),
                                   check.architecture, describe_metrics(check), check.reason});
        }
    }
    std::vector sections{problems, checks};
    std::erase_if(sections, [](const Section& section) { return section.rows.empty(); });
    return sections;
}

}  // namespace

void report_to_step(const ImageOutcome& outcome, Reporter& reporter) {
    const std::string image = fmt::format("{}@{}", outcome.name, outcome.digest.str());
    const std::string tags = join(outcome.tags, " ");
    const bool passed = outcome.problems.empty();
    if (passed) {
        append_to_step_file("GITHUB_OUTPUT",
                            fmt::format("image={}\ndigest={}\ntags={}\n", printable(image),
                                        outcome.digest.str(), printable(tags)),
                            reporter);
    }
    Facts facts{{"Image", image}};
    if (!tags.empty()) {
        facts.emplace_back("Tags", tags);
    }
    add_to_summary(
        as_markdown({.title = std::string(passed ? outcome.title : "The checks did not pass"),
                     .facts = facts,
                     .sections = sections_of(outcome)}),
        reporter);
}

void summarise_error(const Error& error, Reporter& reporter) {
    Facts facts{{"Cause", error.what()}};
    if (!error.hint().empty()) {
        facts.emplace_back("Hint", error.hint());
    }
    add_to_summary(as_markdown({.title = "graft failed", .facts = facts}), reporter);
}

std::string page_of_this_run() {
    const auto server = environment_variable("GITHUB_SERVER_URL");
    const auto repository = environment_variable("GITHUB_REPOSITORY");
    const auto run = environment_variable("GITHUB_RUN_ID");
    return server && repository && run
               ? web_page_of(fmt::format("{}/{}", *server, *repository), "actions/runs/" + *run)
               : "";
}

void add_to_summary(std::string_view markdown, Reporter& reporter) {
    append_to_step_file("GITHUB_STEP_SUMMARY", fmt::format("{}\n", markdown), reporter);
}

}  // namespace graft
