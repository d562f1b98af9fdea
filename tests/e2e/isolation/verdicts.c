// Prints the system calls that the seccomp profile refuses with EPERM, without making any of them.
// Each argument is a call's number and its first argument, as in "41:40".
//
// A second filter hands every marked call to a tracer that does not exist, so the kernel skips it
// with ENOSYS. Only another filter's error takes precedence over that.

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kMark = 0x5ecc0 };

int main(int argc, char** argv) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kMark, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {.len = sizeof rules / sizeof *rules, .filter = rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0) {
        return 1;
    }
    for (int i = 1; i < argc; ++i) {
        long number = 0;
        long first = 0;
        sscanf(argv[i], "%ld:%ld", &number, &first);
        const int is_refused =
            syscall(number, first, 0L, 0L, 0L, 0L, (long)kMark) < 0 && errno == EPERM;
        // The mark must not linger in a register, where a later call would show it.
        syscall(SYS_getpid, 0L, 0L, 0L, 0L, 0L, 0L);
        if (is_refused) {
            puts(argv[i]);
        }
    }
    return 0;
}
