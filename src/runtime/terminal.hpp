#pragma once

#include <termios.h>

#include "support/os/file.hpp"

namespace graft {

/// The socket over which runc hands over the master of a container's terminal.
class TerminalReceiver {
public:
    explicit TerminalReceiver(const fs::path& directory);

    /// The address is short enough for a socket, however long the directory's path is.
    [[nodiscard]] fs::path address() const { return path_of_descriptor(directory_) / "console"; }
    /// Call this only after runc has returned.
    [[nodiscard]] Fd receive() const;

private:
    Fd directory_;
    Fd socket_;
};

/// Keeps `fd` in raw mode while this object lives, if `fd` is a terminal.
class RawTerminal : NonMovable {
public:
    explicit RawTerminal(int fd);
    ~RawTerminal();

private:
    int fd_;
    std::optional<termios> saved_;
};

/// Gives a container's terminal the size of ours, if we have one.
void copy_terminal_size(const Fd& master);

}  // namespace graft
