#include "cli/program.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "recipe/mistakes.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

struct ErrorCode {
    /// The `kind` in the output of --json.
    const char* name;
    ExitStatus status;
};

ErrorCode code_for(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::BadInput:
            return {.name = "bad-input", .status = ExitStatus::BadInput};
        case ErrorKind::NotFound:
            return {.name = "not-found", .status = ExitStatus::BadInput};
        case ErrorKind::Denied:
            return {.name = "denied", .status = ExitStatus::BadInput};
        case ErrorKind::Damaged:
            return {.name = "damaged", .status = ExitStatus::Failed};
        case ErrorKind::Transient:
        case ErrorKind::Throttled:
        case ErrorKind::Unsound:
        case ErrorKind::Failed:
            break;
    }
    return {.name = "failed", .status = ExitStatus::Failed};
}

/// Returns the status that graft's own commands have for the error.
ExitStatus report_failure(const Error& cause, bool is_for_summary, Console& console) {
    // Ctrl-C also reaches git and runc, whose failure may be noticed first.
    const bool is_interrupted = is_cancelled();
    const Error error = is_interrupted ? Error(ErrorKind::Failed, Interrupted().what()) : cause;
    const ErrorCode code = is_interrupted
                               ? ErrorCode{.name = "interrupted", .status = ExitStatus::Interrupted}
                               : code_for(error.kind());
    if (const auto* several = dynamic_cast<const SeveralMistakes*>(&cause);
        several != nullptr && !is_interrupted) {
        console.error(several->heading(), several->mistakes());
    } else {
        console.error(error.what(), error.hint(), error.origin());
    }
    if (is_for_summary && !is_interrupted) {
        summarise_error(error, console);
    }
    try {
        const Json details = {
            {"kind", code.name}, {"message", error.what()}, {"hint", error.hint()}};
        console.result(Json{{"error", details}}, "");
    } catch (const Error&) {
        // Ignored: stdout is closed.
    }
    return code.status;
}

/// Docker has 125 for a flag that it does not know and for a `run` of an image, and 1 for all else.
ExitStatus report_failure_of(const Subcommand& command, const CommandLine& line, const Error& error,
                             Console& console) {
    const ExitStatus own =
        report_failure(error, command.dialect == Dialect::Graft && !line.acts_as_docker(), console);
    if (own == ExitStatus::Interrupted ||
        (command.dialect == Dialect::Graft && !line.acts_as_docker())) {
        return own;
    }
    const bool is_plain =
        command.dialect == Dialect::Graft ||
        (line.acts_as_docker() && (command.run == exec_command || !line.has_operands()));
    return is_plain && line.has_read_flags() ? ExitStatus::Failed : ExitStatus::CouldNotRun;
}

ExitStatus run_invocation(const Invocation& invocation, Manner program, Console& console) {
    const Subcommand& command = *invocation.command;
    CommandLine line(invocation.name, command, std::max(invocation.manner, program),
                     invocation.words, console);
    try {
        return command.run(line, console);
    } catch (const HelpShown&) {
        return ExitStatus::Done;
    } catch (const Error& error) {
        return report_failure_of(command, line, error, console);
    } catch (const std::exception& error) {
        return report_failure_of(command, line, Error(ErrorKind::Failed, error.what()), console);
    }
}

/// Left to itself, glibc keeps freed buffers of up to 32 MiB in each of many threads' heaps.
void limit_idle_memory() {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet
    mallopt(M_MMAP_THRESHOLD, static_cast<int>(2 * kMiB));  // a span is a little over 1 MiB
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(4 * kMiB));
    mallopt(M_ARENA_MAX, 2);
    // NOLINTEND(concurrency-mt-unsafe)
}

ExitStatus run_command_line(std::span<const std::string> words, Manner manner) {
    Console console;
    try {
        if (!words.empty() && words.front() == "--json") {
            console.use_json(true);
            words = words.subspan(1);
        }
        if (words.empty() || is_one_of(words.front(), {"-h", "--help", "help"})) {
            if (words.size() > 1 && words.front() == "help") {
                return run_command_line(
                    concatenated(Strings(words.begin() + 1, words.end()), Strings{"--help"}),
                    manner);
            }
            console.result(program_help());
        } else if (is_one_of(words.front(), {"-v", "--version"})) {
            console.result(fmt::format("graft {} (commit {})\n", own_version(), own_commit()));
        } else {
            return run_invocation(find_command(words, console), manner, console);
        }
        return ExitStatus::Done;
    } catch (const HelpShown&) {
        return ExitStatus::Done;
    } catch (const Error& error) {
        const ExitStatus own = report_failure(error, manner == Manner::Own, console);
        if (manner == Manner::Own) {
            return own;
        }
        return !words.empty() && words.front().starts_with('-') ? ExitStatus::CouldNotRun
                                                                : ExitStatus::Failed;
    } catch (const std::exception& error) {
        return report_failure(Error(ErrorKind::Failed, error.what()), manner == Manner::Own,
                              console);
    }
}

}  // namespace

int run_program(int argc, char** argv) {
    limit_idle_memory();
    cancel_on_signals();
    const Strings words(argv + 1, argv + argc);
    return static_cast<int>(run_command_line(
        words, fs::path(*argv).filename() == "docker" ? Manner::Dockers : Manner::Own));
}

}  // namespace graft
