#include "support/os/host_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/os/leftovers.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

std::string read_proc_file(pid_t pid, std::string_view name) {
    return try_read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

bool is_in_mask(pid_t pid, std::string_view mask, int number) {
    const std::string status = read_proc_file(pid, "status");
    const auto bits =
        parse_unsigned(trim(cut(cut(status, fmt::format("\n{}:", mask)).after, "\n").before), 16);
    return ((bits.value_or(0) >> static_cast<unsigned>(number - 1)) & 1U) != 0;
}

}  // namespace

HostProcess::HostProcess(pid_t pid)
    : pid_(pid),
      handle_(static_cast<int>(checked(syscall(SYS_pidfd_open, pid, 0), "watch", "a process"))) {}

std::optional<HostProcess> HostProcess::find(std::string_view identity) {
    const auto pid = parse_unsigned(cut(identity, " ").before);
    try {
        HostProcess process(static_cast<pid_t>(pid.value_or(0)));
        const bool is_running = process.identity() == identity && !process.ends_within({});
        return is_running ? std::optional(std::move(process)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;  // there is no such process
    }
}

std::string HostProcess::identity() const {
    constexpr std::size_t kStartTime = 19;  // counted from the field after its name
    const std::string status = read_proc_file(pid_, "stat");
    const auto fields = split(cut_last(status, ") ").after, ' ');
    return fmt::format("{} {} {}", pid_, fields.size() > kStartTime ? fields[kStartTime] : "",
                       boot_id());
}

void HostProcess::signal(int number) const {
    if (syscall(SYS_pidfd_send_signal, handle_.get(), number, nullptr, 0) < 0 && errno != ESRCH) {
        throw_system_error("signal", "the container");
    }
}

bool HostProcess::listens_for(int number) const {
    // While a process waits in sigtimedwait, as init programs do, its masks show nothing.
    const auto is_waiting = [&] { return contains(read_proc_file(pid_, "wchan"), "sigtimedwait"); };
    return is_waiting() || is_in_mask(pid_, "SigCgt", number) ||
           is_in_mask(pid_, "SigBlk", number) || is_waiting();
}

bool HostProcess::ignores(int number) const {
    return is_in_mask(pid_, "SigIgn", number);
}

bool HostProcess::is_exiting() const {
    // The memory goes first, unless a kill finds the process waiting in the kernel.
    return read_proc_file(pid_, "cmdline").empty() || is_in_mask(pid_, "ShdPnd", SIGKILL) ||
           ends_within({});
}

bool HostProcess::ends_within(std::chrono::milliseconds time) const {
    constexpr std::chrono::milliseconds kSlice{100};
    pollfd polled{.fd = handle_.get(), .events = POLLIN};
    for (; time.count() >= 0; time -= kSlice) {
        if (poll(&polled, 1, static_cast<int>(std::min(time, kSlice).count())) > 0) {
            return true;
        }
        if (time.count() > 0) {
            throw_if_cancelled();
        }
    }
    return false;
}

int HostProcess::reap() const {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0) {
        if (errno != EINTR) {
            throw_system_error("wait for", "the container");
        }
    }
    return exit_status_of(status);
}

void HostProcess::kill_and_reap() const noexcept {
    try {
        signal(SIGKILL);
        static_cast<void>(reap());
    } catch (const std::exception&) {
        // Ignored: nothing more can be done about the process.
    }
}

int parse_signal(std::string_view text) {
    const std::string lower = to_lower(text.empty() ? "term" : text);
    std::string_view name = lower;
    consume_prefix(name, "sig");
    for (int number = 1; number < NSIG; ++number) {
        const char* known = sigabbrev_np(number);
        if (name == std::to_string(number) || (known != nullptr && name == to_lower(known)) ||
            name == fmt::format("rtmin+{}", number - SIGRTMIN)) {
            return number;
        }
    }
    throw Error::bad_input("'{}' is not a signal", text);
}

}  // namespace graft
