// graft-init is the first process of a container for a check or a build. It keeps the container
// alive between commands, and ends it when graft's end of its input closes, however graft ends.
// Given arguments, it starts a command instead, in the way that the first of them names.

#include <unistd.h>

#include <csignal>

#include "init/as_init.hpp"
#include "init/as_user.hpp"
#include "init/with_limit.hpp"

int main(int argc, char** argv) {
    const std::span arguments(argv, static_cast<std::size_t>(argc));
    if (argc > 2 && arguments[1] == graft::init::kAsInit) {
        graft::init::run_as_init(arguments.subspan(2));
    }
    if (argc > 4 && arguments[1] == graft::init::kAsUser) {
        graft::init::run_as_user(arguments.subspan(2));
    }
    if (argc > 4 && arguments[1] == graft::init::kUnderIds) {
        graft::init::run_under_ids(arguments.subspan(2));
    }
    if (argc > 4 && arguments[1] == graft::init::kWithOpenFiles) {
        graft::init::run_with_open_files(arguments.subspan(2));
    }
    // The kernel then reaps the orphans that we inherit.
    if (std::signal(SIGCHLD, SIG_IGN) == SIG_ERR) {
        return 1;
    }
    for (char ignored = 0; read(STDIN_FILENO, &ignored, 1) > 0;) {
    }
    return 0;
}
