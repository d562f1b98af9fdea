#include "runtime/runc.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>

#include "runtime/bundle.hpp"
#include "runtime/terminal.hpp"
#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr std::chrono::seconds kLongestCall{120};

/// runc has one status for every failure, so its words are all there is to go by.
StartFailure failure_in(const fs::path& log_file, int status) {
    const std::string log = read_file_if_present(log_file).value_or("");
    const auto lines = split_lines(log);
    const Json last = Json::parse(lines.empty() ? "" : lines.back(), nullptr, false);
    const Json& message = member(last, "msg");
    const std::string reason = message.is_string()
                                   ? message.get<std::string>()
                                   : fmt::format("runc ended with status {}", status);
    const Cut program = cut(reason, "exec: ");
    if (!program.found) {
        return {.status = 125, .reason = reason};
    }
    const bool is_missing = contains(reason, "not found") || contains(reason, "no such file");
    return {.status = is_missing ? 127 : 126,
            .reason = fmt::format("cannot run {}", program.after)};
}

}  // namespace

Command Runc::command(Strings arguments) const {
    arguments.insert(arguments.begin(), {"runc", "--root", bundle_ / "state"});
    arguments.push_back("graft-" + bundle_.filename().native());
    // Under systemd, runc would take these as meant for the container.
    Variables environment = host_environment();
    environment.erase("NOTIFY_SOCKET");
    environment.erase("LISTEN_FDS");
    // If runc were killed half-way, it would leave cgroups and processes that nothing knows of.
    return {.arguments = std::move(arguments),
            .environment = std::move(environment),
            .timeout = kLongestCall,
            .cancellable = false};
}

Start Runc::start(Strings arguments, StreamsWanted streams) const {
    // A process that runc has started must get an owner. Left unreaped, it would keep the
    // container's first process from ever ending.
    const Uninterruptible shield;
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1UL), "adopt", "the container");
    const bool is_first = arguments.front() == "run";
    const TempPath call = TempPath::directory(bundle_);
    const fs::path log = call.path() / "log";
    const fs::path pid_file = call.path() / "pid";
    arguments.insert(arguments.begin(), {"--log", log, "--log-format", "json"});
    arguments.insert(arguments.end(), {"--detach", "--pid-file", pid_file});
    std::optional<TerminalReceiver> terminal;
    if (streams.terminal) {
        arguments.insert(arguments.end(),
                         {"--console-socket", terminal.emplace(call.path()).address()});
    }
    Pipe input = streams.input ? make_pipe() : Pipe{.reader = open_file("/dev/null", O_RDONLY)};
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    Command runc = command(std::move(arguments));
    runc.streams = {input.reader.get(), output.writer.get(), errors.writer.get()};
    const int status = run_command(runc).status;

    const auto pid = parse_unsigned(trim(read_file_if_present(pid_file).value_or("")));
    if (status != 0 || !pid) {
        return failure_in(log, status);
    }
    ContainerProcess started{.process = HostProcess(static_cast<pid_t>(*pid)),
                             .is_first = is_first,
                             .has_terminal = streams.terminal};
    if (terminal) {
        started.output = terminal->receive();
        started.input = Fd(streams.input ? fcntl(started.output.get(), F_DUPFD_CLOEXEC, 0) : -1);
    } else {
        started.input = std::move(input.writer);
        started.output = std::move(output.reader);
        started.errors = std::move(errors.reader);
    }
    return started;
}

Start Runc::run(StreamsWanted streams) const {
    remove();  // what a killed supervisor left
    return start({"run", "--bundle", bundle_}, streams);
}

Start Runc::exec(const ProcessSpec& process, bool with_input) const {
    const TempPath document(bundle_);
    write_file(document.path(), describe_process(process, bundle_));
    return start({"exec", "--process", document.path()},
                 {.terminal = process.terminal, .input = with_input});
}

bool Runc::pause() const {
    return run_command(command({"pause"})).status == 0;
}

void Runc::clean_up(Strings arguments) const noexcept {
    try {
        if (!list_directory_if_present(bundle_ / "state").empty()) {
            run_command(command(std::move(arguments)));
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing more can be done
    }
}

}  // namespace graft
