#include "runtime/user_namespace.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// Finds the first id and the count of this user's range.
std::optional<std::pair<std::string, std::string>> range_in(const char* file) {
    const passwd* user = getpwuid(getuid());
    const std::string text = read_file_if_present(file).value_or("");
    for (const std::string_view line : split_lines(text)) {
        const auto fields = split(trim(line), ':');
        if (user != nullptr && fields.size() == 3 && parse_unsigned(fields[1]) &&
            parse_unsigned(fields[2]) > 0 &&
            (fields[0] == user->pw_name || parse_unsigned(fields[0]) == user->pw_uid)) {
            return std::pair(std::string(fields[1]), std::string(fields[2]));
        }
    }
    return std::nullopt;
}

Error refusal(std::string_view reason) {
    return Error::failed(
               "without root, containers need a user namespace, which the system refuses: {}",
               reason)
        .with_hint(user_namespace_advice());
}

void leave_namespace() {
    // A thread that has just been joined still counts for a moment.
    for (int attempts = 100; unshare(CLONE_NEWUSER) < 0; --attempts) {
        if (errno != EINVAL || attempts == 0) {
            throw refusal(std::generic_category().message(errno));
        }
        cancellable_sleep(std::chrono::milliseconds(5));
    }
}

/// Returns what went wrong, or empty text.
std::string map_ranges(pid_t process) {
    for (const auto& [program, file, own] : {std::tuple("newuidmap", "/etc/subuid", getuid()),
                                             std::tuple("newgidmap", "/etc/subgid", getgid())}) {
        const auto [first, count] = range_in(file).value_or(std::pair("", ""));
        const CommandResult result =
            run_command({.arguments = {program, std::to_string(process), "0", std::to_string(own),
                                       "1", "1", first, count}});
        if (result.status != 0) {
            return fmt::format("{} failed: {}", program, trim(result.err));
        }
    }
    return {};
}

/// The set-uid programs that write the maps must run outside the namespace, so a child stays there.
void enter_with_ranges() {
    Pipe entered = make_pipe();
    Pipe complaint = make_pipe();
    std::array<char, kKiB> text{};
    const pid_t child = checked(fork(), "start", "a helper");
    if (child == 0) {
        entered.writer.close();
        try {
            if (read(entered.reader.get(), text.data(), 1) == 1) {
                write_all(complaint.writer.get(), map_ranges(getppid()), "a pipe");
            }
        } catch (const std::exception&) {
            _exit(1);
        }
        _exit(0);
    }
    complaint.writer.close();
    leave_namespace();
    write_all(entered.writer.get(), "!", "a pipe");
    const ssize_t size = read(complaint.reader.get(), text.data(), text.size() - 1);
    waitpid(child, nullptr, 0);
    if (size != 0 || geteuid() != 0) {
        throw Error::failed("cannot use your subordinate ids: {}", text.data())
            .with_hint(
                "fix /etc/subuid and /etc/subgid, or set GRAFT_ID_MAPPING=single to do without them");
    }
}

void enter_with_single_id() {
    const std::string uid_map = fmt::format("0 {} 1", geteuid());
    const std::string gid_map = fmt::format("0 {} 1", getegid());
    leave_namespace();
    try {
        write_file("/proc/self/setgroups", "deny");
        write_file("/proc/self/uid_map", uid_map);
        write_file("/proc/self/gid_map", gid_map);
    } catch (const Error& error) {
        throw refusal(error.what());
    }
}

}  // namespace

bool has_subordinate_ids() {
    return range_in("/etc/subuid") && range_in("/etc/subgid") && find_program("newuidmap") &&
           find_program("newgidmap");
}

void enter_user_namespace(IdMapping mapping) {
    if (mapping == IdMapping::Widest && has_subordinate_ids()) {
        enter_with_ranges();
    } else {
        enter_with_single_id();
    }
}

std::string user_namespace_advice() {
    const auto is = [](const char* setting, std::string_view value) {
        return trim(read_file_if_present(fs::path("/proc/sys") / setting).value_or("")) == value;
    };
    std::string_view remedy =
        "raise the sysctl user.max_user_namespaces; inside a container, start that with --privileged";
    if (is("kernel/apparmor_restrict_unprivileged_userns", "1")) {
        remedy =
            "install graft's .deb, which has an AppArmor profile for this, or run 'sysctl kernel.apparmor_restrict_unprivileged_userns=0'";
    } else if (is("kernel/unprivileged_userns_clone", "0")) {
        remedy = "run 'sysctl kernel.unprivileged_userns_clone=1'";
    }
    return fmt::format("use sudo, or have an administrator {}", remedy);
}

}  // namespace graft
