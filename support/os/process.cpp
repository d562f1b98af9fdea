#include "support/os/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> c_strings(Strings& strings) {
    std::vector<char*> pointers(strings.size());
    std::ranges::transform(strings, pointers.begin(),
                           [](std::string& text) { return text.data(); });
    pointers.push_back(nullptr);
    return pointers;
}

/// A file in memory needs no writer beside the child, so it cannot deadlock as a pipe could.
Fd input_file(std::string_view bytes) {
    Fd file(checked(memfd_create("input", MFD_CLOEXEC), "create", "a program's input"));
    write_all(file.get(), bytes, "a program's input");
    lseek(file.get(), 0, SEEK_SET);
    return file;
}

/// Owns a child process: one that is still running is killed and reaped.
class Child : NonMovable {
public:
    Child(const Command& command, const std::vector<int>& streams)
        : pid_(spawn(command, streams)) {}

    ~Child() {
        if (!status_) {
            kill(pid_, SIGKILL);
            waitpid(pid_, nullptr, 0);
        }
    }

    /// Returns nothing while the child runs.
    std::optional<int> status() {
        int raw = 0;
        if (!status_ && checked(waitpid(pid_, &raw, WNOHANG), "wait for", "a program") == pid_) {
            status_ = exit_status_of(raw);
        }
        return status_;
    }

private:
    pid_t pid_;
    std::optional<int> status_;
};

struct Channel {
    Fd fd;
    Sink* sink;
};

/// Waits briefly for output and passes it on. Returns false if there was nothing to read.
bool forward_output(std::array<Channel, 2>& channels) {
    std::array<pollfd, 2> polled{{{.fd = channels[0].fd.get(), .events = POLLIN},
                                  {.fd = channels[1].fd.get(), .events = POLLIN}}};
    const bool open = channels[0].fd || channels[1].fd;
    if (poll(polled.data(), polled.size(), open ? 50 : 1) <= 0) {
        return false;
    }
    std::array<char, 16 * kKiB> buffer{};
    for (std::size_t i = 0; i < channels.size(); ++i) {
        if (polled.at(i).revents == 0) {
            continue;
        }
        Channel& channel = channels.at(i);
        const ssize_t count = read(channel.fd.get(), buffer.data(), buffer.size());
        if (checked(count, "read", "a program's output") == 0) {
            channel.fd.close();
        } else {
            channel.sink->write({buffer.data(), static_cast<std::size_t>(count)});
        }
    }
    return true;
}

}  // namespace

Variables host_environment() {
    Variables variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const Cut parts = cut(*entry, "=");
        variables.emplace(parts.before, parts.after);
    }
    return variables;
}

pid_t spawn(const Command& command, const std::vector<int>& streams) {
    Strings arguments = command.arguments;
    Strings variables = assignments_of(command.environment.value_or(host_environment()));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int target = 0; const int fd : streams) {
        posix_spawn_file_actions_adddup2(&actions, fd, target++);
    }
    if (!command.directory.empty()) {
        posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
    }
    // We ignore SIGPIPE, and a child would inherit that.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all_signals;
    sigfillset(&all_signals);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, command.has_own_session
                                              ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID
                                              : POSIX_SPAWN_SETSIGDEF);

    pid_t pid = 0;
    const int error = posix_spawnp(&pid, arguments.front().c_str(), &actions, &attributes,
                                   c_strings(arguments).data(), c_strings(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT) {
        throw Error::failed("the program '{}' was not found", arguments.front())
            .with_hint("install it, or add its directory to PATH");
    }
    if (error != 0) {
        throw_system_error("run", arguments.front(), error);
    }
    return pid;
}

CommandResult run_command(const Command& command) {
    const Clock::time_point started = Clock::now();
    const bool merged = command.output != nullptr;
    Pipe out = make_pipe();
    Pipe err = make_pipe();
    const auto& [given_in, given_out, given_err] = command.streams;
    Child child(command, {given_in.value_or(input_file(command.input).get()),
                          given_out.value_or(out.writer.get()),
                          given_err.value_or((merged ? out : err).writer.get())});
    out.writer.close();
    err.writer.close();

    StringSink out_text;
    StringSink err_text;
    std::array channels{
        Channel{.fd = std::move(out.reader), .sink = merged ? command.output : &out_text},
        Channel{.fd = std::move(err.reader), .sink = &err_text}};
    while (true) {
        // The end of the pipes is not awaited: a daemon that the child starts may keep them open.
        const std::optional<int> status = child.status();
        const bool had_output = forward_output(channels);
        if (command.cancellable) {
            throw_if_cancelled();
        }
        if (status && !had_output) {
            return {.status = *status, .out = out_text.take(), .err = err_text.take()};
        }
        if (!status && command.timeout && Clock::now() - started > *command.timeout) {
            return {.status = 128 + SIGKILL, .timed_out = true};
        }
    }
}

int exit_status_of(int wait_status) {
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

std::optional<fs::path> find_program(std::string_view name, std::string search_path) {
    if (search_path.empty()) {
        search_path = environment_variable("PATH").value_or("/usr/bin:/bin");
    }
    for (const std::string_view directory : split(search_path, ':')) {
        fs::path candidate = fs::path(directory) / name;
        if (access(candidate.c_str(), X_OK) == 0) {
            return candidate;
        }
    }
    return std::nullopt;
}

}  // namespace graft
