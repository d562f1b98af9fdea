#include "checks/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/fingerprint.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Checks a row that says `passed` against the suite, and returns what is wrong or "".
std::string flaw_in_pass(const Suite& suite, const Check& check, const CheckResult& result) {
    const std::vector<KnownBad> entries = suite.known_bad_for(check, result.architecture);
    for (const TestCase& test : result.tests) {
        const auto excuses = [&](const KnownBad& entry) {
            return entry.test_case.empty() || test.matches(entry.test_case);
        };
        if (is_problem(test.status) && std::ranges::none_of(entries, excuses)) {
            return fmt::format("the test {} did not pass, and is not known-bad now", test.label());
        }
    }
    for (const MetricRule& rule : check.metrics) {
        const auto value =
            find_by(result.metrics, rule.name, &MetricValue::name).value_or(MetricValue()).value;
        if (const std::string breach = value ? rule.scale.breach(*value) : "missing or null";
            !breach.empty()) {
            return fmt::format("the metric '{}' is {}", rule.name, breach);
        }
    }
    return result.fingerprint == fingerprint_cell(check, suite.container)
               ? ""
               : "it ran with other settings than those that were staged";
}

void add_verdict_row(const Suite& suite, const Check& check, CheckResult result,
                     const Results& source, Verdict& verdict) {
    if (const std::string flaw =
            result.status == CheckStatus::Passed ? flaw_in_pass(suite, check, result) : "";
        !flaw.empty()) {
        result.status = CheckStatus::Error;
        result.reason = flaw;
    }
    if (check.gate && is_failure(result.status)) {
        verdict.failures.push_back(
            fmt::format("the check '{}' did not pass{}: {}", check.label(),
                        source.file.empty() ? "" : " in " + source.file.native(), result.reason));
    }
    verdict.digest_unverified = verdict.digest_unverified || source.digest_unverified;
    verdict.is_complete = verdict.is_complete && result.status != CheckStatus::Error;
    if (result.gpu_name.empty()) {
        result.gpu_name = source.host.gpu_name();
    }
    verdict.checks.push_back(std::move(result));
}

/// A cell that needs no GPU type may run anywhere, but a known-bad row answers for it only if
/// the cell is known-bad on every architecture.
bool speaks_for_all(const Suite& suite, const Check& check, const CheckResult& result) {
    return result.status != CheckStatus::KnownBad ||
           std::ranges::all_of(suite.architectures, [&](const std::string& each) {
               return suite.excuse_for(check, each).has_value();
           });
}

void require_answer(const Suite& suite, const Check& check, const std::string& architecture,
                    const std::vector<CheckResult>& answers, Verdict& verdict) {
    Strings others;
    for (const CheckResult& result : answers) {
        if (architecture.empty() ? speaks_for_all(suite, check, result)
                                 : result.architecture == architecture) {
            return;
        }
        others.push_back(result.architecture.empty() ? "no GPU of one known architecture"
                                                     : result.architecture);
    }
    if (const auto entry = suite.excuse_for(check, architecture)) {
        CheckResult& row = verdict.checks.emplace_back(
            CheckResult::of(check, CheckStatus::KnownBad, entry->describe()));
        row.architecture = architecture;
        row.known_bad = {*entry};
        return;
    }
    verdict.is_complete = false;
    if (check.gate) {
        verdict.unproven.push_back(
            fmt::format("the check '{}' has no result{}{}", check.label(),
                        architecture.empty() ? "" : " on " + architecture,
                        others.empty() ? "" : ", only on " + join(others, " and ")));
    }
}

}  // namespace

Verdict judge_results(const Suite& suite, const Digest& digest,
                      const std::vector<Results>& results) {
    // Each row and the results that it is from, by the names of its check and its cell.
    std::map<std::pair<std::string, std::string>,
             std::vector<std::pair<const CheckResult*, const Results*>>>
        rows;
    for (const Results& each : results) {
        if (each.digest != digest) {
            throw Error::bad_input("{} is a result for another digest, {}, and the stage is {}",
                                   each.file.native(), each.digest.str(), digest.str())
                .with_hint("leave it out, or run 'graft check' on this stage");
        }
        for (const CheckResult& row : each.checks) {
            rows[{row.name, row.cell}].emplace_back(&row, &each);
        }
    }
    Verdict verdict;
    for (const Check& check : suite.checks) {
        std::vector<CheckResult> answers;
        for (const auto& [row, source] : rows[{check.name, check.cell}]) {
            // A known-bad entry that has expired since the run excuses nothing.
            if (row->status != CheckStatus::Skipped &&
                (row->status != CheckStatus::KnownBad ||
                 suite.excuse_for(check, row->architecture))) {
                add_verdict_row(suite, check, answers.emplace_back(*row), *source, verdict);
            }
        }
        for (const std::string& architecture : suite.architectures_for(check)) {
            require_answer(suite, check, architecture, answers, verdict);
        }
    }
    return verdict;
}

}  // namespace graft
