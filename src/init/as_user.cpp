#include "init/as_user.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <string>

#include "init/as_init.hpp"

namespace graft::init {
namespace {

class Switcher {
public:
    /// The reason of any failure is written to `failure`.
    explicit Switcher(int failure) : failure_(failure) {}

    /// In a new user namespace, the one id that there is can go by any number.
    void enter_namespaces(const std::string& uid, const std::string& gid) const {
        require(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "make a user namespace for", "its user");
        write_setting("/proc/self/uid_map", uid + " 0 1");
        write_setting("/proc/self/gid_map", gid + " 0 1");
    }

    void mount_listed_read_only() const {
        std::array<char, PATH_MAX> workdir{};
        require(getcwd(workdir.data(), workdir.size()) != nullptr, "find", "the working directory");
        const std::string list = read_list();
        // A bind mount takes time for each mount on its source, so the source is a second view of
        // the root that gets none. The list has /dev, whose new mount hides that view again.
        const char* view = "/dev/graft-root";
        require((mkdir(view, 0700) == 0 || errno == EEXIST) &&
                    mount("/", view, nullptr, MS_BIND | MS_REC, nullptr) == 0 && chdir(view) == 0,
                "mount", view);
        for (std::size_t start = 0; start < list.size(); start = list.find('\0', start) + 1) {
            mount_read_only(&list[start]);
        }
        require(chdir(workdir.data()) == 0, "enter", workdir.data());
    }

    [[noreturn]] void execute(std::span<char*> command) const {
        // Capabilities would last until the program is loaded, and let any user load any.
        __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
        std::array<__user_cap_data_struct, 2> none{};
        require(syscall(SYS_capset, &header, none.data()) == 0, "drop", "capabilities");
        execvp(command.front(), command.data());
        fail("run", command.front());
    }

private:
    [[noreturn]] void fail(const char* action, const char* subject) const {
        const char* cause = std::strerror(errno);  // NOLINT(concurrency-mt-unsafe): one thread
        const std::string reason = std::string("cannot ") + action + " " + subject + ": " + cause;
        _exit(write(failure_, reason.data(), reason.size()) < 0 ? 126 : 127);
    }

    void require(bool has_worked, const char* action, const char* subject) const {
        if (!has_worked) {
            fail(action, subject);
        }
    }

    void write_setting(const char* path, const std::string& text) const {
        const int file = open(path, O_WRONLY | O_CLOEXEC);
        require(file >= 0 && write(file, text.data(), text.size()) >= 0, "write", path);
    }

    [[nodiscard]] std::string read_list() const {
        const int file = open(kReadOnlyList, O_RDONLY | O_CLOEXEC);
        std::string list;
        std::array<char, 4096> buffer{};
        ssize_t size = 0;
        while ((size = read(file, buffer.data(), buffer.size())) > 0) {
            list.append(buffer.data(), static_cast<std::size_t>(size));
        }
        require(size == 0, "read", kReadOnlyList);
        return list;
    }

    /// Mounts below the path, such as volumes, stay as they are. The source is the same path from
    /// the working directory.
    void mount_read_only(const char* path) const {
        struct statvfs status{};
        if (statvfs(path, &status) < 0 && errno == ENOENT) {
            return;  // an earlier command has moved a directory of its own
        }
        // A remount in a user namespace must repeat these flags, whose bits equal mount's own.
        const unsigned long kept = status.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
        const std::string source = std::string(".") + path;
        require(mount(source.c_str(), path, nullptr, MS_BIND | MS_REC, nullptr) == 0 &&
                    mount(nullptr, path, nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY | kept,
                          nullptr) == 0,
                "protect", path);
    }

    int failure_;
};

}  // namespace

void run_as_user(std::span<char*> arguments) {
    // The file is opened first, since /dev is about to become read-only.
    const Switcher switcher(open(kStartFailure, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    switcher.enter_namespaces(arguments[0], arguments[1]);
    switcher.mount_listed_read_only();
    switcher.execute(arguments.subspan(2));
}

void run_under_ids(std::span<char*> arguments) {
    Switcher(STDERR_FILENO).enter_namespaces(arguments[0], arguments[1]);
    become(arguments.subspan(2));
}

}  // namespace graft::init
