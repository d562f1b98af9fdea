#include "triage/triage_output.hpp"

#include <algorithm>

#include "support/json.hpp"

namespace graft {
namespace {

Text commit_with_subject(const LoggedCommit& commit, const std::string& repository) {
    return linked_commit(std::string(trim(short_commit(commit.id) + " " + commit.subject)),
                         commit.id, repository);
}

Text cause_in_brief(const Blame& blame) {
    if (blame.first_bad) {
        return commit_with_subject(*blame.first_bad, blame.repository);
    }
    switch (blame.cause) {
        case Cause::None:
            return "-";
        case Cause::Unknown:
            return "cannot be told";
        case Cause::Dependency:
            return "a dependency";
        default:
            return fmt::format("the {}", to_string(blame.cause));
    }
}

Detail detail_of(const TriageFinding& finding) {
    const Blame& blame = finding.blame;
    const Text cause = cause_in_brief(blame);
    const Facts facts{
        {"Seen", finding.symptom},
        {"Cause", blame.cause == Cause::None ? "" : cause.text},
        {"Author", blame.first_bad.value_or(LoggedCommit()).author},
        {"Commit", {cause.link, cause.link}},
        {"Why", blame.explanation},
        {"Suspects",
         list_briefly(transformed(blame.suspects,
                                  [](const LoggedCommit& each) { return short_commit(each.id); }))},
        {"Since", finding.since.day()},
        {"Repro", finding.repro},
        {"Log", finding.log.native()}};
    return {.title = fmt::format("{}{}: {}", finding.cell,
                                 finding.gpu.empty() ? "" : " on " + finding.gpu,
                                 to_string(finding.verdict)),
            .facts = without_empty(facts),
            .excerpt = tail_of_log(finding.log)};
}

std::string count_of_verdicts(const std::vector<TriageFinding>& findings) {
    Strings counts;
    for (std::size_t i = kFindingNames.size(); i-- > 0;) {
        if (const auto count =
                std::ranges::count(findings, static_cast<Finding>(i), &TriageFinding::verdict);
            count > 0) {
            counts.push_back(fmt::format("{} {}", count, kFindingNames.at(i)));
        }
    }
    return counts.empty() ? "no cell failed or regressed" : join(counts, ", ");
}

}  // namespace

Page page_of(const std::vector<TriageFinding>& findings, Facts facts) {
    const Section table{.title = "Findings",
                        .header = {"Cell", "GPU", "Verdict", "Since", "Cause"},
                        .rows = transformed(findings, [](const TriageFinding& each) {
                            return TextRow{each.cell, each.gpu,
                                           std::string(to_string(each.verdict)), each.since.day(),
                                           cause_in_brief(each.blame)};
                        })};
    return {.title = "Triage: " + count_of_verdicts(findings),
            .facts = without_empty(std::move(facts)),
            .sections = without_empty(std::vector{table}),
            .details = transformed(findings, detail_of)};
}

void to_json(Json& json, const TriageFinding& finding) {
    const Blame& blame = finding.blame;
    const LoggedCommit commit = blame.first_bad.value_or(LoggedCommit());
    json = {{"cell", finding.cell},
            {"gpu", finding.gpu},
            {"seen", finding.symptom},
            {"verdict", to_string(finding.verdict)},
            {"cause", to_string(blame.cause)},
            {"reason", blame.explanation},
            {"first_bad", blame.first_bad ? Json(commit.id) : Json()},
            {"subject", commit.subject},
            {"author", commit.author},
            {"link", cause_in_brief(blame).link},
            {"suspects", transformed(blame.suspects, &LoggedCommit::id)},
            {"since", finding.since},
            {"log", finding.log},
            {"log_tail", tail_of_log(finding.log)},
            {"repro", finding.repro}};
}

}  // namespace graft
