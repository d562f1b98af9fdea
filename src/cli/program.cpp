#include "cli/program.hpp"

#include <malloc.h>

#include "cli/actions/step_results.hpp"
#include "cli/command_line.hpp"
#include "support/json.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

struct ErrorCode {
    /// For --json.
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
        case ErrorKind::Failed:
            break;
    }
    return {.name = "failed", .status = ExitStatus::Failed};
}

ExitStatus report(Error error, const Arguments& arguments, Console& console) {
    // Ctrl-C also reaches git and runc, whose failure may be noticed first.
    const ErrorCode code =
        is_cancelled() ? ErrorCode{"interrupted", ExitStatus::Interrupted} : code_for(error.kind());
    console.error(error.what(), error.hint(), error.origin());
    if (!arguments.passes_status_on && code.status != ExitStatus::Interrupted) {
        summarise_error(error, console);
    }
    if (arguments.json) {
        const Json details = {
            {"kind", code.name}, {"message", error.what()}, {"hint", error.hint()}};
        best_effort([&] { console.result(pretty_json({{"error", details}})); },
                    [](const Error& /*stdout is closed*/) {});
    }
    const bool is_own_failure =
        arguments.passes_status_on && code.status != ExitStatus::Interrupted;
    return is_own_failure ? ExitStatus::CouldNotRun : code.status;
}

/// Left to itself, glibc keeps freed buffers of up to 32 MiB in each of many threads' heaps.
void limit_idle_memory() {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet
    mallopt(M_MMAP_THRESHOLD, static_cast<int>(kMiB));
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(4 * kMiB));
    mallopt(M_ARENA_MAX, 2);
    // NOLINTEND(concurrency-mt-unsafe)
}

ExitStatus run(int argc, char** argv) {
    Console console;
    Arguments arguments;
    try {
        const CommandFunction command = parse_command_line(argc, argv, arguments, console);
        return command == nullptr ? ExitStatus::Done : command(arguments, console);
    } catch (const Error& error) {
        return report(error, arguments, console);
    } catch (const std::exception& error) {
        return report(Error(ErrorKind::Failed, error.what()), arguments, console);
    }
}

}  // namespace

int run_program(int argc, char** argv) {
    limit_idle_memory();
    cancel_on_signals();
    return static_cast<int>(run(argc, argv));
}

}  // namespace graft
