#include "runtime/rooted_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/error.hpp"

namespace graft {

RootedDirectory::RootedDirectory(const fs::path& root)
    : root_(open_file(root, O_PATH | O_DIRECTORY)) {}

Fd RootedDirectory::open(const std::string& path, int flags) const {
    const open_how how{.flags = static_cast<unsigned>(flags | O_CLOEXEC),
                       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    long fd = -1;
    for (errno = EAGAIN; fd < 0 && errno == EAGAIN;) {  // any rename on the host can disturb it
        fd = syscall(SYS_openat2, root_.get(), path.c_str(), &how, sizeof how);
    }
    if (fd < 0 && errno == ENOSYS) {
        throw Error::failed("containers need Linux 5.6 or later");
    }
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR) {
        throw_system_error("open", path);
    }
    return Fd(static_cast<int>(fd));
}

std::optional<InputFile> RootedDirectory::open_regular(const std::string& path) const {
    const Fd file = open(path, O_PATH);
    if (!file || !fs::is_regular_file(path_of_descriptor(file))) {
        return std::nullopt;
    }
    return InputFile(path_of_descriptor(file));
}

AccountFiles RootedDirectory::accounts() const {
    const auto text_of = [&](const char* path) {
        const auto file = open_regular(path);
        return file ? read_all(*file->open(), kMaxReadableFile) : "";
    };
    return {.passwd = text_of("/etc/passwd"), .group = text_of("/etc/group")};
}

RootedDirectory root_of(const HostProcess& process) {
    return RootedDirectory(fmt::format("/proc/{}/root", process.pid()));
}

}  // namespace graft
