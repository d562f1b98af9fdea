#include "runtime/seccomp.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/socket.h>

#include <array>

#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The profile lists what is refused, and not what is allowed, since runc compiles it anew for
/// every process and a short list is many times faster. runc skips a name that it does not know.
struct RefusedCalls {
    /// Any of these capabilities gives the calls back.
    std::string_view unless;
    std::string_view names;
};

constexpr auto kRefusedCalls = std::to_array<RefusedCalls>({
    {.names =
         "add_key keyctl request_key io_uring_setup io_uring_enter io_uring_register userfaultfd "
         "kexec_load kexec_file_load pivot_root swapon swapoff sysfs uselib ustat vm86 vm86old"},
    {.unless = "CAP_SYS_ADMIN",
     .names =
         "fanotify_init fsconfig fsmount fsopen fspick mount_setattr move_mount open_tree open_tree_attr "
         "quotactl quotactl_fd setdomainname sethostname setns umount umount2"},
    {.unless = "CAP_SYS_ADMIN CAP_BPF", .names = "bpf"},
    {.unless = "CAP_SYS_ADMIN CAP_PERFMON", .names = "perf_event_open"},
    {.unless = "CAP_SYS_ADMIN CAP_SYSLOG", .names = "syslog"},
    {.unless = "CAP_DAC_READ_SEARCH", .names = "open_by_handle_at"},
    {.unless = "CAP_SYS_BOOT", .names = "reboot"},
    {.unless = "CAP_SYS_MODULE", .names = "delete_module finit_module init_module"},
    {.unless = "CAP_SYS_PACCT", .names = "acct"},
    {.unless = "CAP_SYS_PTRACE", .names = "kcmp pidfd_getfd process_madvise"},
    {.unless = "CAP_SYS_RAWIO", .names = "ioperm iopl"},
    {.unless = "CAP_SYS_TIME", .names = "clock_settime clock_settime64 settimeofday stime"},
    {.unless = "CAP_SYS_TTY_CONFIG", .names = "vhangup"},
});

Json refusal_of(const Strings& names, int error = EPERM) {
    return {{"names", names}, {"action", "SCMP_ACT_ERRNO"}, {"errnoRet", error}};
}

/// Refuses a call if the bits of `mask` in one of its arguments are `value`.
Json refusal_by_argument(const char* name, int index, std::uint64_t mask, std::uint64_t value) {
    Json rule = refusal_of({name});
    rule["args"].push_back(
        {{"index", index}, {"op", "SCMP_CMP_MASKED_EQ"}, {"value", mask}, {"valueTwo", value}});
    return rule;
}

/// These personalities weaken a process's memory protection. A mere query has every bit set.
void refuse_personalities(Json& rules) {
    constexpr std::uint64_t kOnlyInQuery = 1ULL << 31U;
    for (const std::uint64_t bit :
         {ADDR_NO_RANDOMIZE, ADDR_COMPAT_LAYOUT, MMAP_PAGE_ZERO, READ_IMPLIES_EXEC}) {
        rules.push_back(refusal_by_argument("personality", 0, kOnlyInQuery | bit, bit));
    }
}

void refuse_namespaces(bool switches_user, Json& rules) {
    for (const int flag : {CLONE_NEWCGROUP, CLONE_NEWIPC, CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWPID,
                           CLONE_NEWUSER, CLONE_NEWUTS}) {
        const auto bit = static_cast<std::uint64_t>(flag);
        rules.push_back(refusal_by_argument("clone", 0, bit, bit));
    }
    // A filter cannot see the flags of clone3. With this error, the C library falls back on clone.
    rules.push_back(refusal_of({"clone3"}, ENOSYS));
    if (!switches_user) {
        rules.push_back(refusal_of({"mount", "unshare"}));
        return;
    }
    Json rule = refusal_of({"unshare"});
    rule["args"].push_back(
        {{"index", 0}, {"op", "SCMP_CMP_NE"}, {"value", CLONE_NEWUSER | CLONE_NEWNS}});
    rules.push_back(rule);
    rules.push_back(refusal_by_argument("mount", 3, MS_BIND, 0));
}

}  // namespace

Json seccomp_profile(const std::set<std::string>& capabilities, bool switches_user) {
    Strings refused;
    for (const auto& [unless, names] : kRefusedCalls) {
        if (std::ranges::none_of(split_fields(unless), [&](const std::string& each) {
                return capabilities.contains(each);
            })) {
            append(refused, split_fields(names));
        }
    }
    Json rules =
        Json::array({refusal_of(refused), refusal_by_argument("socket", 0, UINT32_MAX, AF_VSOCK)});
    refuse_personalities(rules);
    if (!capabilities.contains("CAP_SYS_ADMIN")) {
        refuse_namespaces(switches_user, rules);
    }
#ifdef __x86_64__
    const Strings architectures{"SCMP_ARCH_X86_64", "SCMP_ARCH_X86"};
#else
    const Strings architectures{"SCMP_ARCH_AARCH64", "SCMP_ARCH_ARM"};
#endif
    return {
        {"defaultAction", "SCMP_ACT_ALLOW"}, {"architectures", architectures}, {"syscalls", rules}};
}

}  // namespace graft
