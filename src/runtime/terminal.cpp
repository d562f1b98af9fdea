#include "runtime/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/error.hpp"
#include "support/os/unix_socket.hpp"

namespace graft {

constexpr std::string_view kTerminal = "the container's terminal";

TerminalReceiver::TerminalReceiver(const fs::path& directory)
    : directory_(open_file(directory, O_PATH | O_DIRECTORY)), socket_(listen_at(address())) {}

Fd TerminalReceiver::receive() const {
    const Fd connection(
        checked(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC), "receive", kTerminal));
    std::array<char, kKiB> name{};
    iovec data{.iov_base = name.data(), .iov_len = name.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    checked(recvmsg(connection.get(), &message, MSG_CMSG_CLOEXEC), "receive", kTerminal);
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS) {
        throw_system_error("receive", kTerminal, EBADMSG);
    }
    int master = -1;
    std::memcpy(&master, CMSG_DATA(header), sizeof master);
    return Fd(master);
}

RawTerminal::RawTerminal(int fd) : fd_(fd) {
    if (termios settings{}; tcgetattr(fd, &settings) == 0) {
        saved_ = settings;
        cfmakeraw(&settings);
        tcsetattr(fd, TCSANOW, &settings);
    }
}

RawTerminal::~RawTerminal() {
    if (saved_) {
        tcsetattr(fd_, TCSADRAIN, &*saved_);
    }
}

void copy_terminal_size(const Fd& master) {
    for (const int ours : {STDOUT_FILENO, STDIN_FILENO, STDERR_FILENO}) {
        if (winsize size{}; ioctl(ours, TIOCGWINSZ, &size) == 0) {
            ioctl(master.get(), TIOCSWINSZ, &size);
            return;
        }
    }
}

}  // namespace graft
