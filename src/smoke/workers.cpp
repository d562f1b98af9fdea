#include "smoke/workers.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <memory>
#include <vector>

namespace graft::smoke {
namespace {

[[noreturn]] void give_up(const char* action) {
    std::perror(action);
    std::exit(1);
}

double seconds() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void judge_unless_known(Findings& findings, Verdict verdict, const std::string& what) {
    if (findings.verdict == Verdict::Unknown) {
        findings.judge(verdict, what + " while " + findings.activity.str());
    }
}

std::span<Findings> shared_copy(std::span<const Findings> all) {
    void* memory =
        mmap(nullptr, all.size_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        give_up("error: cannot share memory");
    }
    const std::span findings(static_cast<Findings*>(memory), all.size());
    std::ranges::uninitialized_copy(all, findings);
    return findings;
}

void await_workers(std::span<pid_t> running, std::span<Findings> findings, double timeout) {
    constexpr unsigned kPauseMicroseconds = 5000;
    const double deadline = seconds() + timeout;
    while (std::ranges::max(running) > 0) {
        usleep(kPauseMicroseconds);
        for (std::size_t i = 0; i < running.size(); ++i) {
            if (running[i] == 0) {
                continue;
            }
            if (int status = 0; waitpid(running[i], &status, WNOHANG) != 0) {
                judge_unless_known(findings[i], Verdict::Fault,
                                   WIFSIGNALED(status) ? std::string("it crashed (") +
                                                             strsignal(WTERMSIG(status)) + ")"
                                                       : "it ended");
                running[i] = 0;
            } else if (seconds() > deadline) {
                kill(running[i], SIGKILL);  // not waited for: a stuck driver may never let it go
                judge_unless_known(findings[i], Verdict::Hang,
                                   "there was no answer after " + number_text(timeout) + " s");
                running[i] = 0;
            }
        }
    }
}

}  // namespace

void run_workers(std::span<Findings> all, double timeout,
                 const std::function<void(std::size_t, Findings&)>& work) {
    const std::span<Findings> findings = shared_copy(all);
    std::vector<pid_t> running(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (findings[i].verdict != Verdict::Unknown && findings[i].verdict != Verdict::Passed) {
            continue;
        }
        findings[i].verdict = Verdict::Unknown;
        running[i] = fork();
        if (running[i] < 0) {
            give_up("error: cannot start a worker");
        }
        if (running[i] == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            dup2(STDERR_FILENO, STDOUT_FILENO);  // runtimes log to stdout, which is for the report
            work(i, findings[i]);
            findings[i].fail(Verdict::Passed, "");
        }
    }
    await_workers(running, findings, timeout);
    std::ranges::copy(findings, all.begin());
}

}  // namespace graft::smoke
