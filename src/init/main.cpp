// graft-init is the first process of a container for a check or a build. It keeps the container
// alive between commands, and ends it when graft's end of its input closes, however graft ends.
// Given arguments, it starts a command as another user instead.

#include <unistd.h>

#include <csignal>

#include "init/as_user.hpp"

int main(int argc, char** argv) {
    if (argc > 3) {
        graft::init::run_as_user(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
    }
    // The kernel then reaps the orphans that we inherit.
    if (std::signal(SIGCHLD, SIG_IGN) == SIG_ERR) {
        return 1;
    }
    for (char ignored = 0; read(STDIN_FILENO, &ignored, 1) > 0;) {
    }
    return 0;
}
