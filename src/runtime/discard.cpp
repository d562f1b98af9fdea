#include "runtime/discard.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "support/stream.hpp"

namespace graft {

void discard_in_background(const Fd& output, const Fd& errors) {
    if ((!output && !errors) || fork() != 0) {
        return;
    }
    // There may have been other threads, so nothing but system calls from here on.
    setsid();
    std::array<pollfd, 2> polled{{{.fd = dup2(output.get(), 0), .events = POLLIN},
                                  {.fd = dup2(errors.get(), 1), .events = POLLIN}}};
    for (int fd = 0; const pollfd& stream : polled) {
        close(stream.fd < 0 ? fd : -1);
        ++fd;
    }
    closefrom(2);
    std::array<char, 16 * kKiB> ignored{};
    while (polled[0].fd >= 0 || polled[1].fd >= 0) {
        poll(polled.data(), polled.size(), -1);
        for (pollfd& stream : polled) {
            if (stream.revents != 0 && read(stream.fd, ignored.data(), ignored.size()) <= 0) {
                stream.fd = -1;
            }
        }
    }
    _exit(0);
}

}  // namespace graft
