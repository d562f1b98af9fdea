#include "checks/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/fingerprint.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// A result that says `passed` is not taken at its word.
std::string flaw_in_pass(const Suite& suite, const Check& check, const CheckResult& result) {
    const std::vector<KnownBad> entries = suite.known_bad_for(check, result.architecture);
    for (const TestCase& test : result.tests) {
        if (std::ranges::none_of(entries,
                                 [&](const KnownBad& entry) {
                                     return entry.test_case.empty() ||
                                            test.matches(entry.test_case);
                                 }) &&
            test.status != CheckStatus::Passed && test.status != CheckStatus::Skipped) {
            return fmt::format("the test {} did not pass, and is not known-bad now", test.label());
        }
    }
    for (const MetricRule& rule : check.metrics) {
        const auto found = std::ranges::find(result.metrics, rule.name, &MetricValue::name);
        const std::optional<double> value =
            found == result.metrics.end() ? std::nullopt : found->value;
        if (const std::string breach = value ? rule.scale.breach(*value) : "missing or null";
            !breach.empty()) {
            return fmt::format("the metric '{}' is {}", rule.name, breach);
        }
    }
    return result.fingerprint == fingerprint_cell(check, suite.container).str()
               ? ""
               : "it ran with other settings than those that were staged";
}

class Judge {
public:
    Judge(const Suite& suite, const std::vector<Results>& results) : suite_(&suite) {
        for (const Results& source : results) {
            for (const CheckResult& row : source.checks) {
                rows_[{row.name, row.cell}].emplace_back(&row, &source);
            }
        }
    }

    Verdict judge() && {
        for (const Check& check : suite_->checks) {
            const std::vector<CheckResult> heard = hear(check);
            for (const std::string& architecture : suite_->architectures_for(check)) {
                require_answer(check, architecture, heard);
            }
        }
        return std::move(verdict_);
    }

private:
    std::vector<CheckResult> hear(const Check& check) {
        std::vector<CheckResult> heard;
        for (const auto& [row, source] : rows_[{check.name, check.cell}]) {
            if (counts(check, *row)) {
                take(check, heard.emplace_back(*row), *source);
            }
        }
        return heard;
    }

    /// An entry that has expired since the run excuses nothing.
    [[nodiscard]] bool counts(const Check& check, const CheckResult& result) const {
        return result.status != CheckStatus::Skipped &&
               (result.status != CheckStatus::KnownBad ||
                suite_->excuse_for(check, result.architecture));
    }

    void take(const Check& check, CheckResult result, const Results& source) {
        if (const std::string flaw =
                result.status == CheckStatus::Passed ? flaw_in_pass(*suite_, check, result) : "";
            !flaw.empty()) {
            result.status = CheckStatus::Error;
            result.reason = flaw;
        }
        if (check.gate && is_failure(result.status)) {
            verdict_.failures.push_back(fmt::format(
                "the check '{}' did not pass{}: {}", check.label(),
                source.file.empty() ? "" : " in " + source.file.native(), result.reason));
        }
        verdict_.rests_on_callers_word = verdict_.rests_on_callers_word || source.digest_unverified;
        verdict_.is_complete = verdict_.is_complete && result.status != CheckStatus::Error;
        result.gpu_name = source.host.gpu_name();
        verdict_.checks.push_back(std::move(result));
    }

    /// Any runner will do for this cell, but one that skipped it may have skipped it for itself
    /// alone.
    [[nodiscard]] bool speaks_for_all(const Check& check, const CheckResult& result) const {
        return result.status != CheckStatus::KnownBad ||
               std::ranges::all_of(suite_->architectures, [&](const std::string& each) {
                   return suite_->excuse_for(check, each).has_value();
               });
    }

    void require_answer(const Check& check, const std::string& architecture,
                        const std::vector<CheckResult>& heard) {
        std::vector<std::string> others;
        for (const CheckResult& result : heard) {
            if (architecture.empty() ? speaks_for_all(check, result)
                                     : result.architecture == architecture) {
                return;
            }
            others.push_back(result.architecture.empty() ? "no GPU of one known architecture"
                                                         : result.architecture);
        }
        if (const auto entry = suite_->excuse_for(check, architecture)) {
            verdict_.checks.push_back(
                CheckResult::of(check, CheckStatus::KnownBad, entry->describe()));
            verdict_.checks.back().architecture = architecture;
            verdict_.checks.back().known_bad = {*entry};
            return;
        }
        verdict_.is_complete = false;
        if (!check.gate) {
            return;
        }
        verdict_.unproven.push_back(
            fmt::format("the check '{}' has no result{}{}", check.label(),
                        architecture.empty() ? "" : " on " + architecture,
                        others.empty() ? "" : ", only on " + join(others, " and ")));
    }

    const Suite* suite_;
    /// By the names of their check and their cell, each with the results that it is from.
    std::map<std::pair<std::string, std::string>,
             std::vector<std::pair<const CheckResult*, const Results*>>>
        rows_;
    Verdict verdict_;
};

}  // namespace

Verdict judge_results(const Suite& suite, const Digest& digest,
                      const std::vector<Results>& results) {
    for (const Results& each : results) {
        if (each.digest != digest) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("{} is a result for another digest, {}, and the stage is {}",
                                    each.file.native(), each.digest.str(), digest.str()),
                        "leave it out, or run 'graft check' on this stage");
        }
    }
    return Judge(suite, results).judge();
}

}  // namespace graft
