#include "support/capabilities.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace graft {

std::string parse_capability(std::string_view text) {
    const auto known = split(
        "AUDIT_CONTROL AUDIT_READ AUDIT_WRITE BLOCK_SUSPEND BPF CHECKPOINT_RESTORE CHOWN "
        "DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID IPC_LOCK IPC_OWNER KILL LEASE LINUX_IMMUTABLE "
        "MAC_ADMIN MAC_OVERRIDE MKNOD NET_ADMIN NET_BIND_SERVICE NET_BROADCAST NET_RAW PERFMON "
        "SETFCAP SETGID SETPCAP SETUID SYSLOG SYS_ADMIN SYS_BOOT SYS_CHROOT SYS_MODULE SYS_NICE "
        "SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG WAKE_ALARM",
        ' ');
    const std::string lower = to_lower(text);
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

}  // namespace graft
