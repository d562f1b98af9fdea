#include "checks/runner/guardian.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

pid_t guardian = 0;

std::set<pid_t> children_but(const std::set<pid_t>& spared) {
    std::set<pid_t> children;
    for (const std::string& name : list_directory("/proc")) {
        const auto pid = static_cast<pid_t>(parse_unsigned(name).value_or(0));
        siginfo_t ignored{};
        // waitid succeeds for our own children alone.
        if (pid != 0 && !spared.contains(pid) &&
            waitid(P_PID, static_cast<id_t>(pid), &ignored, WEXITED | WNOHANG | WNOWAIT) == 0) {
            children.insert(pid);
        }
    }
    return children;
}

/// Kills and reaps this process's children, and theirs as it adopts them. A child that may not be
/// killed, as after sudo, joins `spared`.
void kill_children_but(std::set<pid_t>& spared) {
    for (auto children = children_but(spared); !children.empty(); children = children_but(spared)) {
        for (const pid_t child : children) {
            if (kill(child, SIGKILL) < 0 || (waitpid(child, nullptr, 0) < 0 && errno != ECHILD)) {
                spared.insert(child);
            }
        }
    }
}

[[noreturn]] void guard(pid_t worker, const sigset_t& awaited, std::set<pid_t> strangers) {
    int status = 0;
    while (waitpid(worker, &status, WNOHANG) == 0) {
        if (const int number = sigwaitinfo(&awaited, nullptr); number > 0 && number != SIGCHLD) {
            kill(worker, number);
        }
    }
    kill_children_but(strangers);
    _exit(exit_status_of(status));
}

}  // namespace

void continue_under_guardian() {
    sigset_t awaited;
    sigemptyset(&awaited);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
        sigaddset(&awaited, number);
    }
    sigset_t usual;
    pthread_sigmask(SIG_BLOCK, &awaited, &usual);
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1UL), "adopt", "the check's processes");
    const std::set<pid_t> strangers = children_but({});
    guardian = getpid();
    if (const pid_t worker = checked(fork(), "start", "the checks"); worker != 0) {
        guard(worker, awaited, strangers);
    }
    // With a session and a name of its own, the worker outlives a kill of the job's process group,
    // or of all that is called graft. Ctrl-C also reaches it only once, through the guardian.
    setsid();
    prctl(PR_SET_NAME, "checks");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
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

pid_t Descendants::start(const Command& command, const std::vector<int>& streams) {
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
    if (guardian != 0 && getppid() != guardian) {  // whoever killed the guardian wants no teardown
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
