#include "runtime/capabilities.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// In the order of their numbers.
std::vector<std::string_view> known_capabilities() {
    return split(
        "CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP "
        "LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER "
        "SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE "
        "SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP "
        "MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF "
        "CHECKPOINT_RESTORE",
        ' ');
}

}  // namespace

std::string parse_capability(std::string_view text) {
    const auto known = known_capabilities();
    const std::string lower = to_lower(text);
    if (lower == "all") {
        return "ALL";
    }
    std::string_view wanted = lower;
    consume_prefix(wanted, "cap_");
    for (const std::string_view name : known) {
        if (to_lower(name) == wanted) {
            return fmt::format("CAP_{}", name);
        }
    }
    throw Error(ErrorKind::BadInput, fmt::format("unknown capability '{}'", text),
                suggest(wanted, known));
}

std::vector<std::string> available_capabilities() {
    std::vector<std::string> available;
    for (unsigned long number = 0; const std::string_view name : known_capabilities()) {
        if (prctl(PR_CAPBSET_READ, number++) == 1) {
            available.push_back(fmt::format("CAP_{}", name));
        }
    }
    return available;
}

}  // namespace graft
