#include "init/as_init.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>

// NOLINTBEGIN(concurrency-mt-unsafe): this program has one thread
namespace graft::init {

void run_as_init(std::span<char*> command) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    // With the host's processes in sight, this is not process 1, so it has to ask for orphans.
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    const pid_t child = fork();
    if (child == 0) {
        // In a foreground group of its own, the command gets a terminal's signals just once.
        setpgid(0, 0);
        tcsetpgrp(STDIN_FILENO, getpid());
        sigprocmask(SIG_SETMASK, &before, nullptr);
        become(command);
    }
    while (child > 0) {
        if (const int number = sigwaitinfo(&all, nullptr); number > 0 && number != SIGCHLD) {
            kill(child, number);
        }
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child) {
                _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
            }
        }
    }
    _exit(125);
}

void become(std::span<char*> command) {
    execvp(command.front(), command.data());
    const int status = errno == ENOENT ? 127 : 126;
    const std::string reason =
        std::string("error: cannot run ") + command.front() + ": " + std::strerror(errno) + "\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, reason.data(), reason.size());
    _exit(status);
}

}  // namespace graft::init
// NOLINTEND(concurrency-mt-unsafe)
