#include "checks/cell/run_cell.hpp"

#include <fmt/core.h>

#include "checks/cell/early_end.hpp"
#include "checks/cell/measurements.hpp"
#include "checks/cell/smoke_report.hpp"
#include "checks/cell/test_cases.hpp"
#include "checks/cell/timing.hpp"
#include "checks/runner/tools.hpp"
#include "checks/shell/pipes.hpp"
#include "runtime/secrets.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using LineReader = std::function<void(std::string_view)>;

constexpr const char* kPipeAdvice =
    " (each command of a pipe counts; for one that may fail, write '{ COMMAND || true; } | ...')";

constexpr std::string_view kDashAdvice =
    " (if /bin/sh refused pipefail, set 'container: {shell: [/bin/bash, -ec]}' in the recipe)";

/// Returns empty text if the command succeeded.
std::string failure_of(const ProcessExit& exit, const CheckCommand& command) {
    if (exit.timed_out) {
        return fmt::format("timed out after {} s",
                           command.timeout.value_or(std::chrono::seconds()).count());
    }
    // dash, which is /bin/sh in Debian and Ubuntu, refuses an option with status 2.
    const Strings& words = command.arguments;
    const bool may_be_dash = exit.status == 2 && words.size() > 1 && words.front() == "/bin/sh" &&
                             contains(words.back(), "o pipefail");
    return exit.status == 0 ? ""
                            : fmt::format("exited with status {}{}", exit.status,
                                          may_be_dash ? kDashAdvice : "");
}

bool is_long(const CheckResult& result) {
    double seconds = -result.waited_seconds;
    for (const auto& [phase, spent] : result.timings) {
        seconds += spent;
    }
    return std::chrono::duration<double>(seconds) > kLongCell;
}

/// Reads the lines of one output stream unmasked, and logs them masked.
class Stream final : public Sink {
public:
    Stream(const Secrets& secrets, Sink& log, LineReader read_line)
        : masked_(secrets, log), lines_(std::move(read_line)) {}

    void write(std::string_view bytes) override {
        masked_.write(bytes);
        lines_.write(bytes);
    }

    void finish() {
        masked_.finish();
        lines_.finish();
    }

private:
    MaskingSink masked_;
    LineSink lines_;
};

class CellRun : NonMovable {
public:
    CellRun(const Check& check, std::vector<KnownBad> known_bad, const CellContext& context)
        : check_(&check),
          context_(&context),
          result_(CheckResult::of(check, CheckStatus::Error)),
          log_(context.directory->path() / context.directory->log_for(check)),
          kept_(context.directory->kept_for(check)),
          scratch_(TempPath::directory(context.workspace->store().scratch())) {
        result_.log = context.directory->log_for(check);
        result_.known_bad = std::move(known_bad);
    }

    CheckResult run(FilesAtStart files) && {
        const Stopwatch stopwatch;
        try {
            const auto runner = open_runner(files);
            run_phases(*runner);
            note_lazy_files(runner->server());
            runner->record_profile({.has_passed = result_.status == CheckStatus::Passed,
                                    .was_long = is_long(result_),
                                    .reported_times = reports_times(result_)});
        } catch (const Error& error) {
            not_started(error);
        }
        result_.seconds = stopwatch.seconds();
        mask_result();
        return std::move(result_);
    }

    CheckResult give_up(const Error& error) && {
        not_started(error);
        mask_result();
        return std::move(result_);
    }

private:
    std::unique_ptr<CheckRunner> open_runner(FilesAtStart files) {
        const fs::path tools = scratch_.path() / "tools";
        write_tools(tools, pretty_json(context_->retries_known_bad ? Json::array()
                                                                   : Json(result_.known_bad)));
        auto runner = context_->subject->make_runner({.check = check_,
                                                      .container = context_->container,
                                                      .mounts = context_->mounts,
                                                      .share = context_->share,
                                                      .directory = scratch_.path(),
                                                      .tools = tools,
                                                      .files = files});
        env_ = secret_variables(check_->within(*context_->container).secrets);
        env_.emplace_back(kKnownBadVariable, runner->tools() / kKnownBadFile);
        return runner;
    }

    /// A command that was denied a file may have skipped a test and exited with 0.
    void note_lazy_files(const LayerServer* server) {
        if (server == nullptr) {
            return;
        }
        result_.is_lazy = true;
        result_.trusted_indexes = server->sharers();
        result_.fetched_bytes = server->watch().status().fetched_bytes();
        if (const auto fault = server->watch().fault()) {
            result_.status = CheckStatus::Error;
            result_.reason = *fault;
            result_.metrics.clear();
            result_.tests.clear();
        }
    }

    void not_started(const Error& error) {
        result_.status = CheckStatus::Error;
        result_.reason = "it could not start: " + describe_with_hint(error);
    }

    void run_phases(CheckRunner& runner) {
        const CellFiles files(*check_, runner);
        try {
            result_.reason = run_all("setup", check_->setup, runner);
            if (result_.reason.empty()) {
                judge(runner, files);
            }
        } catch (const Error& error) {
            not_started(error);
        } catch (const Interrupted&) {
            finish(runner, files);
            throw;
        }
        if (const LayerServer* server = runner.server()) {
            result_.waited_seconds =
                std::chrono::duration<double>(server->watch().status().waited()).count();
        }
        finish(runner, files);
        throw_if_cancelled();
    }

    /// Returns why commands failed. Only a teardown goes on after a failure.
    std::string run_all(const std::string& phase, const std::vector<CheckCommand>& commands,
                        CheckRunner& runner) {
        const auto ignore = [](std::string_view /*line*/) {};
        Strings failures;
        for (std::size_t i = 0; i < commands.size() && (failures.empty() || phase == "teardown");
             ++i) {
            std::string failure;
            try {
                const CheckCommand command =
                    phase == "setup" ? with_strict_pipes(commands[i], runner) : commands[i];
                failure = failure_of(execute(phase, command, runner, ignore, ignore), command);
            } catch (const Error& error) {
                failure = "could not start: " + describe_with_hint(error);
            }
            if (!failure.empty()) {
                failures.push_back(fmt::format("command {} of its {} {}", i + 1, phase, failure));
            }
        }
        return join(failures, "; ");
    }

    ProcessExit execute(const std::string& phase, CheckCommand command, CheckRunner& runner,
                        const LineReader& on_output, const LineReader& on_errors) {
        Reporter& reporter = context_->workspace->reporter();
        LineSink labelled([&](std::string_view line) {
            if (!line.empty()) {
                reporter.echo(fmt::format("{} | {}\n", check_->label(), line));
            }
        });
        CallbackSink shown([&](std::string_view bytes) {
            log_.write(bytes);
            context_->labels_output ? labelled.write(bytes) : reporter.echo(bytes);
        });
        Stream output(*context_->secrets, shown, on_output);
        Stream errors(*context_->secrets, shown, on_errors);
        command.env = overlay_env(env_, command.env);
        const Stopwatch stopwatch;
        const ProcessExit exit = runner.run(command, output, errors);
        result_.timings[phase] += stopwatch.seconds();
        output.finish();
        errors.finish();
        labelled.finish();
        return exit;
    }

    void judge(CheckRunner& runner, const CellFiles& files) {
        const CheckCommand command = main_command(*check_, runner.tools());
        Measurements measurements(check_->metrics);
        std::string report;
        EarlyEnd early_end;
        const LineReader measure = [&](std::string_view line) {
            measurements.see_output(line);
            early_end.see_output(line);
        };
        const LineReader also_report = [&](std::string_view line) {
            measure(line);
            report += check_->is_smoke ? line : "";
        };
        const CheckCommand strict = with_strict_pipes(command, runner);
        const ProcessExit exit = execute("run", strict, runner, also_report, measure);
        Strings problems;
        if (!exit.timed_out) {
            result_.exit_code = exit.status;
            problems = take_test_cases(*check_, files, result_);
            append(problems, measurements.take(files, result_));
        }
        // pytest, unittest and GoogleTest all exit with 1 for failed tests.
        const bool has_known_failure = std::ranges::any_of(result_.tests, failed_as_known);
        if (const std::string failure = failure_of(exit, command);
            !failure.empty() && !(has_known_failure && result_.exit_code == 1)) {
            const bool may_be_a_pipe =
                strict.arguments != command.arguments && !exit.timed_out && result_.tests.empty();
            problems.insert(problems.begin(), "it " + failure + (may_be_a_pipe ? kPipeAdvice : ""));
        }
        if (const auto doubt =
                problems.empty() ? early_end.doubt(command, result_, runner) : std::nullopt) {
            problems.push_back(*doubt);
        }
        result_.status = problems.empty() ? CheckStatus::Passed : CheckStatus::Failed;
        result_.reason = join(problems, "; ");
        if (check_->is_smoke && !exit.timed_out) {
            judge_smoke_report(report, context_->driver_gpus, result_);
        }
    }

    /// Runs the teardown and keeps files. Neither can change the verdict.
    void finish(CheckRunner& runner, const CellFiles& files) {
        const Uninterruptible shield;
        const auto warn = [&](std::string_view problem) {
            const std::string text = fmt::format("check {}: {}", check_->label(), problem);
            context_->workspace->reporter().warn(context_->secrets->mask(text));
        };
        if (const std::string failure = run_all("teardown", check_->teardown, runner);
            !failure.empty()) {
            warn(failure);
        }

        for (const std::string& glob : check_->keep) {
            try {
                for (const std::string& name :
                     files.keep(glob, context_->directory->path() / kept_, *context_->secrets)) {
                    result_.kept.push_back(kept_ / name);
                }
            } catch (const Error& error) {
                warn(fmt::format("cannot keep {}: {}", glob, error.what()));
            }
        }
    }

    void mask_result() {
        const auto mask = [&](std::string& text) { text = context_->secrets->mask(text); };
        mask(result_.reason);
        std::ranges::for_each(result_.passing_again, mask);
        for (TestCase& test : result_.tests) {
            mask(test.group);
            mask(test.name);
            mask(test.message);
            for (auto& [name, value] : std::exchange(test.properties, {})) {
                test.properties[context_->secrets->mask(name)] = context_->secrets->mask(value);
            }
        }
    }

    const Check* check_;
    const CellContext* context_;
    CheckResult result_;
    FileSink log_;
    fs::path kept_;
    TempPath scratch_;
    EnvList env_;
};

/// A wait can trip a harness's own timeout, so only a failure that comes again is the image's. One
/// that does not may as well be a flaky test, so it is no pass either.
CheckResult settled(CheckResult second, const std::string& first_failure, bool is_spoiled) {
    if (second.status == CheckStatus::Passed) {
        second.status = CheckStatus::Error;
        second.reason = fmt::format(
            "it passed only at the second try, and the first had waited for the image's files: {}",
            first_failure);
    }
    if (is_spoiled || second.status == CheckStatus::Error) {
        drop_times(second);
    }
    return second;
}

}  // namespace

CheckResult never_started(const Check& check, const Error& error, const CellContext& context) {
    return CellRun(check, {}, context).give_up(error);
}

CheckResult run_cell(const Check& check, const std::vector<KnownBad>& known_bad,
                     const CellContext& context) {
    constexpr int kMostLazyRuns = 3;
    const Timing timing = timing_of(check);
    FilesAtStart files = timing == Timing::Measured ? FilesAtStart::Profiled : FilesAtStart::None;
    files = timing == Timing::Unknown ? FilesAtStart::All : files;
    std::uint64_t fetched = 0;
    std::string doubted_failure;
    for (int runs = 1;; ++runs) {
        CheckResult result = CellRun(check, known_bad, context).run(files);
        result.runs = runs;
        result.fetched_bytes = fetched += result.fetched_bytes;
        const bool is_spoiled =
            result.waited_seconds > 0 && (timing != Timing::None || reports_times(result));
        if (!doubted_failure.empty()) {
            return settled(std::move(result), doubted_failure, is_spoiled);
        }
        if (!is_spoiled) {
            return result;
        }
        if (result.status == CheckStatus::Failed && !failed_only_for_its_times(result)) {
            doubted_failure = result.reason;
        } else if (result.status != CheckStatus::Passed && result.status != CheckStatus::Failed) {
            drop_times(result);
            return result;
        }
        context.workspace->reporter().note(
            "check {}: it waited {:.1f} s for the image's files, so it is measured again",
            check.label(), result.waited_seconds);
        files = runs == kMostLazyRuns ? FilesAtStart::All : FilesAtStart::Profiled;
    }
}

}  // namespace graft
