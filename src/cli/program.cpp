#include "cli/program.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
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

ExitStatus report_failure(const Error& cause, Dialect dialect, Console& console) {
    // Ctrl-C also reaches git and runc, whose failure may be noticed first.
    const bool is_interrupted = is_cancelled();
    const Error error = is_interrupted ? Error(ErrorKind::Failed, Interrupted().what()) : cause;
    const ErrorCode code = is_interrupted
                               ? ErrorCode{.name = "interrupted", .status = ExitStatus::Interrupted}
                               : code_for(error.kind());
    console.error(error.what(), error.hint(), error.origin());
    if (dialect == Dialect::Graft && !is_interrupted) {
        summarise_error(error, console);
    }
    try {
        const Json details = {
            {"kind", code.name}, {"message", error.what()}, {"hint", error.hint()}};
        console.result(Json{{"error", details}}, "");
    } catch (const Error&) {
        // Ignored: stdout is closed.
    }
    return dialect == Dialect::Graft || is_interrupted ? code.status : ExitStatus::CouldNotRun;
}

/// Left to itself, glibc keeps freed buffers of up to 32 MiB in each of many threads' heaps.
void limit_idle_memory() {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet
    mallopt(M_MMAP_THRESHOLD, static_cast<int>(2 * kMiB));  // a span is a little over 1 MiB
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(4 * kMiB));
    mallopt(M_ARENA_MAX, 2);
    // NOLINTEND(concurrency-mt-unsafe)
}

ExitStatus run_command_line(std::span<const std::string> words) {
    Console console;
    Dialect dialect = Dialect::Graft;
    try {
        if (!words.empty() && words.front() == "--json") {
            console.use_json(true);
            words = words.subspan(1);
        }
        if (words.empty()) {
            throw Error::bad_input("a command is needed").with_hint("see 'graft --help'");
        }
        if (is_one_of(words.front(), {"-h", "--help"})) {
            console.result(program_help());
        } else if (words.front() == "--version") {
            console.result(fmt::format("graft {} (commit {})\n", own_version(), own_commit()));
        } else {
            const Subcommand& command = command_named(words.front());
            dialect = command.dialect;
            CommandLine line(command.name, command.summary, dialect, words.subspan(1), console);
            return command.run(line, console);
        }
        return ExitStatus::Done;
    } catch (const HelpShown&) {
        return ExitStatus::Done;
    } catch (const Error& error) {
        return report_failure(error, dialect, console);
    } catch (const std::exception& error) {
        return report_failure(Error(ErrorKind::Failed, error.what()), dialect, console);
    }
}

}  // namespace

int run_program(int argc, char** argv) {
    limit_idle_memory();
    cancel_on_signals();
    const Strings words(argv + 1, argv + argc);
    return static_cast<int>(run_command_line(words));
}

}  // namespace graft
