#include "checks/run_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/cell/audit_cell.hpp"
#include "checks/cell/run_cell.hpp"
#include "checks/cell/smoke_report.hpp"
#include "checks/fingerprint.hpp"
#include "checks/masked_settings.hpp"
#include "runtime/secrets.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Every log is masked for the secrets of all cells, since cells can share the host's files.
Secrets secrets_of(const Suite& suite, const Selection& selection, Reporter& reporter) {
    Strings names = suite.container.secrets;
    for (const Check& check : suite.checks) {
        std::ranges::copy_if(
            check.secrets, std::back_inserter(names), [&](const std::string& name) {
                return selection.selects(check) || environment_variable(name.c_str());
            });
    }
    warn_of_unset_secrets(names, reporter);
    Secrets secrets;
    for (const auto& [name, value] : secret_variables(names)) {
        secrets.add(value);
    }
    add_undeclared_secrets(suite, secrets);
    return secrets;
}

void warn_of_expired_entries(const Suite& suite, const Check& check,
                             const std::string& architecture, Reporter& reporter) {
    for (const KnownBad& entry : suite.known_bad) {
        if (entry.has_expired() && entry.is_about(check, architecture)) {
            reporter.warn("check {}: a known-bad entry has expired, and no longer applies: {}",
                          check.label(), entry.describe());
        }
    }
}

void excuse_cell(const KnownBad& entry, CheckResult& result) {
    result.known_bad = {entry};
    if (result.status == CheckStatus::Passed) {
        result.passing_again = {result.label()};
    } else {
        result.status = CheckStatus::KnownBad;
        result.reason =
            entry.describe() + (result.reason.empty() ? "" : "; tried again: ") + result.reason;
    }
}

CheckResult run_unless_excused(const Suite& suite, const Check& check, const CellContext& context,
                               Host& host) {
    Reporter& reporter = context.workspace->reporter();
    std::string architecture = common_architecture(host.gpus);
    warn_of_expired_entries(suite, check, architecture, reporter);
    CheckResult result = CheckResult::of(check, CheckStatus::KnownBad);
    if (context.retries_known_bad || !suite.excuse_for(check, architecture)) {
        const Phase phase(reporter, "Check " + check.label());
        reporter.note("check {}: running", check.label());
        result = check.audit ? run_audit(check, *check.audit, context)
                             : run_cell(check, suite.known_bad_for(check, architecture), context);
    }
    // The image can make its GPU runtime say anything, so the host's driver is believed first.
    if (const std::vector<HostGpu> seen = gpus_in_smoke_report(result);
        !seen.empty() && context.driver_gpus == 0) {
        architecture = common_architecture(seen);
        host.gpus = host.gpus.size() <= seen.size() ? seen : host.gpus;
    }
    result.architecture = architecture;
    result.definition = masked(check, *context.secrets);
    result.fingerprint = fingerprint_cell(check, suite.container);
    if (const auto entry = suite.excuse_for(check, architecture)) {
        excuse_cell(*entry, result);
    }
    return result;
}

void announce(const CheckResult& result, Reporter& reporter) {
    reporter.note("check {}: {}{}{}{}", result.label(), to_string(result.status),
                  result.log.empty() ? "" : fmt::format(" in {:.1f} s", result.seconds),
                  result.reason.empty() ? "" : ": ", result.reason);
    for (const TestCase& test : result.tests) {
        if (test.status == CheckStatus::KnownBad) {
            reporter.note("check {}: known-bad test {}: {}", result.label(), test.label(),
                          test.message);
        }
    }
}

void summarise(const Results& results, Reporter& reporter) {
    Strings counts;
    const auto by_status = count_statuses(results.checks);
    for (const std::string_view name : kStatusNames) {
        if (const auto count = by_status.at(std::string(name)); count > 0) {
            counts.push_back(fmt::format("{} {}", count, name));
        }
    }
    reporter.note("checks: " + join(counts, ", "));
    for (const CheckResult& check : results.checks) {
        for (const std::string& name : check.passing_again) {
            reporter.warn("{} is listed as known-bad, but passes now", name);
        }
    }
}

}  // namespace

void run_checks(Suite suite, const CheckOptions& options, const CheckSubject& subject,
                const ResultsDirectory& directory, Results& results, Workspace& workspace) {
    Reporter& reporter = workspace.reporter();
    const Stopwatch stopwatch;
    const Secrets secrets = secrets_of(suite, options.selection, reporter);
    MountSources mounts({directory.path()}, workspace);
    pin_copies(suite, options.selection, mounts);
    results.host = Host::examine(suite.container.options.gpus);
    const auto known_gpus = std::ranges::count_if(
        results.host.gpus, [](const HostGpu& gpu) { return !gpu.architecture.empty(); });
    const CellContext context{.container = &suite.container,
                              .directory = &directory,
                              .secrets = &secrets,
                              .mounts = &mounts,
                              .workspace = &workspace,
                              .subject = &subject,
                              .driver_gpus = static_cast<std::size_t>(known_gpus),
                              .retries_known_bad = options.retry_known_bad};
    results.container = masked(suite.container, secrets);
    results.started = now();
    for (const Check& check : suite.checks) {
        if (options.selection.selects(check)) {
            announce(results.checks.emplace_back(
                         run_unless_excused(suite, check, context, results.host)),
                     reporter);
        } else {
            results.checks.push_back(CheckResult::unchosen(check));
        }
        results.checks.back().needed_on = suite.unexcused_architectures_for(check);
    }
    for (CheckResult& check : results.checks) {
        if (check.architecture.empty()) {  // a later cell may have found it out
            check.architecture = common_architecture(results.host.gpus);
        }
    }
    results.seconds = stopwatch.seconds();
    summarise(results, reporter);
}

}  // namespace graft
