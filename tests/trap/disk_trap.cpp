// Preloaded into graft, this numbers its calls that change a file system. It lists them in the file
// TRAP_LOG, and stops the process just before call number TRAP_AT, so that a test can kill it or
// fill the disk at that very moment. It makes no call fail.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace {

long log_file = -1;
long trap_at = -1;
pid_t watched = 0;
std::atomic<long> calls = 0;

// Raw system calls throughout, which neither come back here nor pass through a sanitizer.
[[gnu::constructor]] void arm() {
    const char* log = std::getenv("TRAP_LOG");
    const char* number = std::getenv("TRAP_AT");
    log_file = log != nullptr ? syscall(SYS_openat, AT_FDCWD, log,
                                        O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)
                              : -1;
    trap_at = number != nullptr ? std::strtol(number, nullptr, 10) : -1;
    watched = getpid();
    unsetenv("LD_PRELOAD");  // git and runc are left alone
}

void note(const char* call, const char* path, const char* other = "") {
    if (getpid() != watched) {
        return;
    }
    const int earlier_error = errno;
    std::array<char, PATH_MAX> line{};
    const int size =
        std::snprintf(line.data(), line.size(), "%s\t%.1000s\t%.1000s\n", call, path, other);
    syscall(SYS_write, log_file, line.data(), size);
    if (calls++ == trap_at) {
        syscall(SYS_tgkill, watched, gettid(), SIGSTOP);
    }
    errno = earlier_error;
}

void note(const char* call, int fd) {
    std::array<char, 64> link{};
    std::array<char, PATH_MAX> path{};
    static_cast<void>(std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", fd));
    syscall(SYS_readlinkat, AT_FDCWD, link.data(), path.data(), path.size() - 1);
    if (path.front() == '/' && fd > STDERR_FILENO) {
        note(call, path.data());
    }
}

int open_noted(int directory, const char* path, int flags, va_list rest) {
    const bool creates = (flags & O_CREAT) != 0;
    if (creates) {
        note("create", path);
    }
    return static_cast<int>(
        syscall(SYS_openat, directory, path, flags, creates ? va_arg(rest, mode_t) : 0));
}

}  // namespace

extern "C" {

int open(const char* path, int flags, ...) {
    va_list rest;  // NOLINT(cppcoreguidelines-init-variables): va_start does
    va_start(rest, flags);
    const int fd = open_noted(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}

int openat(int directory, const char* path, int flags, ...) {
    va_list rest;  // NOLINT(cppcoreguidelines-init-variables): va_start does
    va_start(rest, flags);
    const int fd = open_noted(directory, path, flags, rest);
    va_end(rest);
    return fd;
}

ssize_t write(int fd, const void* bytes, size_t size) {
    note("write", fd);
    return syscall(SYS_write, fd, bytes, size);
}

int fsync(int fd) {
    note("sync", fd);
    return static_cast<int>(syscall(SYS_fsync, fd));
}

int rename(const char* from, const char* to) noexcept {
    note("rename", from, to);
    return static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}

int mkdirat(int directory, const char* path, mode_t mode) noexcept {
    note("mkdir", path);
    return static_cast<int>(syscall(SYS_mkdirat, directory, path, mode));
}

int mkdir(const char* path, mode_t mode) noexcept {
    return mkdirat(AT_FDCWD, path, mode);
}

int symlinkat(const char* target, int directory, const char* path) noexcept {
    note("symlink", path);
    return static_cast<int>(syscall(SYS_symlinkat, target, directory, path));
}

int linkat(int from_directory, const char* from, int directory, const char* path,
           int flags) noexcept {
    note("link", path);
    return static_cast<int>(syscall(SYS_linkat, from_directory, from, directory, path, flags));
}

int mknodat(int directory, const char* path, mode_t mode, dev_t device) noexcept {
    note("mknod", path);
    return static_cast<int>(syscall(SYS_mknodat, directory, path, mode, device));
}

int unlinkat(int directory, const char* path, int flags) noexcept {
    note("remove", path);
    return static_cast<int>(syscall(SYS_unlinkat, directory, path, flags));
}
}
