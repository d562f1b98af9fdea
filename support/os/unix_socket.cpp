#include "support/os/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "support/error.hpp"
#include "support/os/file.hpp"

namespace graft {
namespace {

/// An address holds only about a hundred bytes, so it starts at a descriptor of the directory.
Fd open_socket(const fs::path& path, int flags, int (*attach)(int, const sockaddr*, socklen_t),
               std::string_view action) {
    const Fd directory = open_file(fs::absolute(path).parent_path(), O_PATH | O_DIRECTORY);
    sockaddr_un name{.sun_family = AF_UNIX};
    (path_of_descriptor(directory) / path.filename())
        .native()
        .copy(std::data(name.sun_path), sizeof name.sun_path - 1);
    Fd opened(
        checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), action, path.native()));
    checked(attach(opened.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name), action,
            path.native());
    return opened;
}

}  // namespace

Fd listen_at(const fs::path& path) {
    Fd listener = open_socket(path, SOCK_NONBLOCK, bind, "listen at");
    checked(listen(listener.get(), SOMAXCONN), "listen at", path.native());
    return listener;
}

Fd connect_to(const fs::path& path) {
    return open_socket(path, 0, connect, "connect to");
}

}  // namespace graft
