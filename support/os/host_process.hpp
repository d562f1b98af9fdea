#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "support/handle.hpp"

namespace graft {

/// A handle on a process, which can never come to mean another with the same id.
class HostProcess {
public:
    /// The process must be our parent, or a child that has not been reaped.
    explicit HostProcess(pid_t pid);
    /// Finds nothing if the process has ended.
    static std::optional<HostProcess> find(std::string_view identity);

    /// Text that names this process and no other, even after a reboot.
    [[nodiscard]] std::string identity() const;
    [[nodiscard]] pid_t pid() const { return pid_; }
    /// The descriptor becomes readable when the process ends.
    [[nodiscard]] int fd() const { return handle_.get(); }

    void signal(int number) const;
    /// The kernel drops a signal for a container's first process unless that has asked for it.
    [[nodiscard]] bool listens_for(int number) const;
    [[nodiscard]] bool ignores(int number) const;

    /// Turns true before a dying process closes its files, and so before others can notice its end.
    [[nodiscard]] bool is_exiting() const;
    [[nodiscard]] bool ends_within(std::chrono::milliseconds time) const;
    /// Waits for a child's status.
    [[nodiscard]] int reap() const;
    void kill_and_reap() const noexcept;

private:
    pid_t pid_;
    Fd handle_;
};

/// Accepts "SIGINT", "INT" or "2". Empty text means SIGTERM.
int parse_signal(std::string_view text);

}  // namespace graft
