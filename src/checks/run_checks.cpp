#include "checks/run_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "checks/cell/audit_cell.hpp"
#include "checks/cell/run_cell.hpp"
#include "checks/cell/smoke_report.hpp"
#include "checks/fingerprint.hpp"
#include "checks/masked_settings.hpp"
#include "runtime/devices/no_gpu.hpp"
#include "runtime/secrets.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"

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

/// The GPUs of the cell, out of all that the driver lists. A GPU's id is its position there.
std::vector<HostGpu> models_of(const CellShare& share, const std::vector<HostGpu>& all) {
    std::vector<HostGpu> models;
    for (const MachineGpu& gpu : share.gpus()) {
        if (const auto index = parse_unsigned(gpu.id).value_or(all.size()); index < all.size()) {
            models.push_back(all[index]);
        }
    }
    return models;
}

/// Runs a suite's cells, on any threads.
class SuiteRun {
public:
    SuiteRun(const Suite& suite, const CellContext& context, Host& host)
        : suite_(&suite), context_(context), host_(&host) {}

    CheckResult run_unless_excused(const Check& check) {
        Reporter& reporter = context_.workspace->reporter();
        std::vector<HostGpu> gpus = known_gpus();
        warn_of_expired_entries(*suite_, check, common_architecture(gpus), reporter);
        CheckResult result = CheckResult::of(check, CheckStatus::KnownBad);
        if (context_.retries_known_bad || !suite_->excuse_for(check, common_architecture(gpus))) {
            std::optional<Phase> phase;
            if (!context_.labels_output) {
                phase.emplace(reporter, "Check " + check.label());
            }
            result = run(check, gpus);
        }
        // The image can make its GPU runtime say anything, so the host's driver is believed first.
        if (const std::vector<HostGpu> seen = gpus_in_smoke_report(result);
            !seen.empty() && context_.driver_gpus == 0) {
            gpus = seen;
            const std::scoped_lock lock(mutex_);
            host_->gpus = host_->gpus.size() <= seen.size() ? seen : host_->gpus;
        }
        result.architecture = common_architecture(gpus);
        result.definition = masked(check, *context_.secrets);
        result.fingerprint = fingerprint_cell(check, suite_->container);
        if (const auto entry = suite_->excuse_for(check, result.architecture)) {
            excuse_cell(*entry, result);
        }
        return result;
    }

private:
    std::vector<HostGpu> known_gpus() {
        const std::scoped_lock lock(mutex_);
        return host_->gpus;
    }

    [[nodiscard]] CellShare::Setting setting() const {
        if (context_.subject->is_here) {
            return CellShare::Setting::Here;
        }
        return context_.labels_output ? CellShare::Setting::SideBySide
                                      : CellShare::Setting::OneAtATime;
    }

    /// Narrows `gpus` down to those that the cell is given.
    CheckResult run(const Check& check, std::vector<HostGpu>& gpus) const {
        Reporter& reporter = context_.workspace->reporter();
        CellShare share;
        try {
            share = check.audit ? CellShare()
                                : CellShare(check, suite_->container, setting(), reporter);
        } catch (const NoGpu& error) {
            CheckResult result = never_started(check, error, context_);
            result.reason = NoGpu::kReason;
            return result;
        } catch (const Error& error) {
            return never_started(check, error, context_);
        }
        CellContext context = context_;
        context.share = &share;
        const Strings ids = transformed(share.gpus(), &MachineGpu::id);
        if (check.gpus > 0) {
            gpus = models_of(share, list_gpu_models());
            context.driver_gpus = std::min(context.driver_gpus, check.gpus);
        }
        reporter.note("check {}: running{}", check.label(),
                      check.gpus > 0 ? " on GPU " + join(ids, ",") : "");
        CheckResult result =
            check.audit
                ? run_audit(check, *check.audit, context)
                : run_cell(check, suite_->known_bad_for(check, common_architecture(gpus)), context);
        result.gpus = ids;
        result.gpu_name = check.gpus > 0 && !gpus.empty() ? gpus.front().name : "";
        return result;
    }

    const Suite* suite_;
    CellContext context_;
    std::mutex mutex_;
    Host* host_;
};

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
    MountSources mounts(concatenated(options.own_paths, std::array{directory.path()}), workspace);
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
                              .labels_output = options.jobs > 1,
                              .retries_known_bad = options.retry_known_bad};
    results.container = masked(suite.container, secrets);
    results.started = now();
    SuiteRun run(suite, context, results.host);
    results.checks.resize(suite.checks.size());
    parallel_for(suite.checks.size(), options.jobs, [&](std::size_t i) {
        const Check& check = suite.checks[i];
        CheckResult& result = results.checks[i] = CheckResult::unchosen(check);
        if (options.selection.selects(check)) {
            result = run.run_unless_excused(check);
            announce(result, reporter);
        }
        result.needed_on = suite.unexcused_architectures_for(check);
    });
    for (CheckResult& check : results.checks) {
        if (check.architecture.empty()) {  // a later cell may have found it out
            check.architecture = common_architecture(results.host.gpus);
        }
    }
    results.seconds = stopwatch.seconds();
    summarise(results, reporter);
}

}  // namespace graft
