#include "runtime/sandbox.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/process.hpp"

namespace graft {

Sandbox Sandbox::enter() {
    if (geteuid() != 0) {
        throw Error(ErrorKind::Failed, "checks run in a container, which needs root",
                    "run graft with sudo; 'graft build' runs no checks and needs no root");
    }
    if (!find_program("runc")) {
        throw Error(ErrorKind::Failed, "checks need runc, which is not on PATH",
                    "install it, as with 'apt-get install runc'");
    }
    if (unshare(CLONE_NEWNS) < 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) < 0) {
        throw Error(ErrorKind::Failed, "checks need a mount namespace, which the system refuses",
                    "inside a container, start that container with --privileged");
    }
    return Sandbox({.id_mapping = "host", .opaque_xattr = "trusted.overlay.opaque"});
}

}  // namespace graft
