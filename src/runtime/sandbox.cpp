#include "runtime/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <sstream>

#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Counts the ids that are mapped without a gap, from root on.
std::uint32_t count_ids(const std::string& map) {
    std::istringstream lines(map);
    std::uint32_t limit = 0;
    for (std::uint32_t inside = 0, outside = 0, count = 0;
         lines >> inside >> outside >> count && inside == limit;) {
        limit += count;
    }
    return limit;
}

IdMapping unless_overridden(IdMapping mapping) {
    const auto chosen = environment_variable("GRAFT_ID_MAPPING");
    if (chosen && *chosen != Sandbox::kSingleId) {
        throw Error::bad_input("GRAFT_ID_MAPPING is '{}'", *chosen)
            .with_hint("set it to single, or unset it");
    }
    return chosen ? IdMapping::Single : mapping;
}

/// A runner's limits must hold for containers, and stopping its unit must end them. On cgroup v2
/// runc makes a container's cgroup a sibling of its caller's, so this process moves one level down.
void keep_containers_in_own_cgroup() {
    const fs::path top = "/sys/fs/cgroup";
    if (!has_unified_cgroups()) {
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

}  // namespace

bool has_unified_cgroups() {
    struct statfs system{};
    return statfs("/sys/fs/cgroup", &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC;
}

Sandbox::Sandbox() {
    const std::string uids = read_file_if_present("/proc/self/uid_map").value_or("0 0 4294967295");
    const std::string gids = read_file_if_present("/proc/self/gid_map").value_or(uids);
    const std::uint32_t limit = std::min(count_ids(uids), count_ids(gids));
    if (limit == UINT32_MAX) {
        tree_format_ = {.id_mapping = "host", .opaque_xattr = "trusted.overlay.opaque"};
    } else {
        tree_format_ = {.id_mapping = limit == 1 ? std::string(kSingleId)
                                                 : "range-" + Digest::of(uids + gids).brief(),
                        .opaque_xattr = "user.overlay.opaque",
                        .id_limit = limit,
                        .has_devices = false};
    }
}

Sandbox Sandbox::enter(IdMapping mapping) {
    if (!find_program("runc")) {
        throw Error::failed("containers need runc, which is not on PATH")
            .with_hint("install it, as with 'apt-get install runc'; Debian puts it in /usr/sbin");
    }
    const bool was_root = geteuid() == 0;
    if (!was_root) {
        enter_user_namespace(unless_overridden(mapping));
    }
    if (unshare(CLONE_NEWNS) < 0 || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) < 0) {
        throw Error::failed("containers need a mount namespace, which the system refuses")
            .with_hint(was_root ? "inside a container, start that container with --privileged"
                                : user_namespace_advice());
    }
    Sandbox sandbox;
    if (sandbox.is_real_root()) {  // nobody else's containers get a cgroup of their own
        keep_containers_in_own_cgroup();
    }
    return sandbox;
}

std::optional<std::uint32_t> Sandbox::single_user() const {
    if (!has_single_id()) {
        return std::nullopt;
    }
    return parse_unsigned(split_fields(read_file("/proc/self/uid_map")).at(1));
}

Sandbox Sandbox::join(pid_t container) {
    // The process may have gone on into a user namespace of its own, so this asks for the one in
    // which runc made its host name.
    const Fd host_name = open_file(fmt::format("/proc/{}/ns/uts", container), O_RDONLY);
    const Fd name_space(
        checked(ioctl(host_name.get(), NS_GET_USERNS), "find", "the container's user namespace"));
    if (!fs::equivalent(path_of_descriptor(name_space), "/proc/self/ns/user")) {
        if (geteuid() == 0) {
            throw Error(ErrorKind::Denied, "the container was started without root",
                        "run this as the user who started it");
        }
        checked(setns(name_space.get(), CLONE_NEWUSER), "enter", "the container's user namespace");
    }
    return {};
}

void Sandbox::enter_for_deleting() {
    try {
        if (geteuid() != 0) {
            enter_user_namespace(unless_overridden(IdMapping::Widest));
        }
    } catch (const Error&) {
        // Ignored: without user namespaces, no container has left anything.
    }
}

}  // namespace graft
