// The first process of a container for a check or a build. It keeps the container alive between
// commands, and ends it when graft's end of its input closes, however graft has ended.

#include <unistd.h>

#include <csignal>

int main() {
    // The kernel then reaps the orphans that we inherit.
    if (std::signal(SIGCHLD, SIG_IGN) == SIG_ERR) {
        return 1;
    }
    for (char ignored = 0; read(STDIN_FILENO, &ignored, 1) > 0;) {
    }
    return 0;
}
