#include "checks/runner/guardian.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "checks/runner/descendants.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

pid_t guardian = 0;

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
    // With a session and a name of its own, it outlives a kill of the job's process group, or of
    // all that is called graft. It also gets Ctrl-C once, from the guardian.
    setsid();
    prctl(PR_SET_NAME, "checks");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

bool is_guardian_gone() {
    return guardian != 0 && getppid() != guardian;
}

}  // namespace graft
