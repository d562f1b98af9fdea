#include "checks/runner/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "checks/runner/guardian.hpp"
#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {

std::set<pid_t> children_but(const std::set<pid_t>& spared) {
    std::set<pid_t> children;
    for (const std::string& name : list_directory("/proc")) {
        const auto pid = static_cast<pid_t>(parse_unsigned(name).value_or(0));
        siginfo_t ignored{};
        // It answers for our own children alone.
        if (pid != 0 && !spared.contains(pid) &&
            waitid(P_PID, static_cast<id_t>(pid), &ignored, WEXITED | WNOHANG | WNOWAIT) == 0) {
            children.insert(pid);
        }
    }
    return children;
}

void kill_children_but(std::set<pid_t>& spared) {
    for (auto children = children_but(spared); !children.empty(); children = children_but(spared)) {
        for (const pid_t child : children) {
            if (kill(child, SIGKILL) < 0 || (waitpid(child, nullptr, 0) < 0 && errno != ECHILD)) {
                spared.insert(child);
            }
        }
    }
}

Descendants::Descendants() : earlier_(children_but({})) {
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1UL), "adopt", "the check's processes");
    reaper_ = std::jthread([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            reap_orphans();
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    });
}

Descendants::~Descendants() {
    kill_all();
}

pid_t Descendants::start(const Command& command, const std::array<int, 3>& streams) {
    const std::scoped_lock lock(mutex_);
    return current_ = spawn(command, streams);
}

void Descendants::kill_all() noexcept {
    try {
        const std::scoped_lock lock(mutex_);
        kill_children_but(earlier_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing more can be done
    }
}

void Descendants::reap_orphans() {
    const std::scoped_lock lock(mutex_);
    if (is_guardian_gone()) {  // whoever killed it wants no teardown either
        kill_children_but(earlier_);
        _exit(128 + SIGKILL);
    }
    for (siginfo_t ended{}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                            ended.si_pid != 0 && ended.si_pid != current_;
         ended = {}) {
        waitpid(ended.si_pid, nullptr, 0);
    }
}

}  // namespace graft
