#include "smoke/workers.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <memory>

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

}  // namespace

Workers::Workers(std::size_t count) : running_(count) {
    void* memory = mmap(nullptr, count * sizeof(Findings), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        give_up("error: cannot share memory");
    }
    findings_ = {static_cast<Findings*>(memory), count};
    std::ranges::uninitialized_value_construct(findings_);
}

bool Workers::start(std::size_t index) {
    running_[index] = fork();
    if (running_[index] < 0) {
        give_up("error: cannot start a worker");
    }
    if (running_[index] == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO);  // runtimes log there, and it is for the report alone
    }
    return running_[index] == 0;
}

std::vector<Findings> Workers::await(double timeout) {
    constexpr unsigned kPauseMicroseconds = 5000;
    const double deadline = seconds() + timeout;
    while (std::ranges::max(running_) > 0) {
        usleep(kPauseMicroseconds);
        for (std::size_t i = 0; i < running_.size(); ++i) {
            if (running_[i] == 0) {
                continue;
            }
            if (int status = 0; waitpid(running_[i], &status, WNOHANG) != 0) {
                judge_unless_known(findings_[i], Verdict::Fault,
                                   WIFSIGNALED(status) ? std::string("it crashed (") +
                                                             strsignal(WTERMSIG(status)) + ")"
                                                       : "it ended");
                running_[i] = 0;
            } else if (seconds() > deadline) {
                kill(running_[i], SIGKILL);  // not waited for: a stuck driver may never let it go
                judge_unless_known(findings_[i], Verdict::Hang,
                                   "there was no answer after " + number_text(timeout) + " s");
                running_[i] = 0;
            }
        }
    }
    return {findings_.begin(), findings_.end()};
}

}  // namespace graft::smoke
