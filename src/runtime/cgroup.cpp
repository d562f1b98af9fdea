#include "runtime/cgroup.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {

void keep_containers_in_own_cgroup() {
    const fs::path top = "/sys/fs/cgroup";
    struct statfs system{};
    if (statfs(top.c_str(), &system) < 0 || system.f_type != CGROUP2_SUPER_MAGIC) {
        return;
    }
    const std::string listing = "\n" + read_file("/proc/self/cgroup");
    const fs::path own = top / cut(cut(listing, "\n0::/").after, "\n").before;
    if (own.filename() != "graft") {
        in_context("keeping containers in this process's cgroup", [&] {
            make_directories(own / "graft");
            write_all(open_file(own / "graft/cgroup.procs", O_WRONLY).get(), "0", "cgroup.procs");
        });
    }
}

}  // namespace graft
