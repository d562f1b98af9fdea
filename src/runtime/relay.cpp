#include "runtime/relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "runtime/terminal.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr char kControlC = 3;
constexpr char kControlD = 4;

class Relay : NonMovable {
public:
    Relay(ContainerProcess process, const Attachment& attachment)
        : target_(std::move(process)),
          attachment_(&attachment),
          source_(target_.input ? attachment.input.value_or(-1) : -1),
          raw_(target_.has_terminal ? source_ : -1) {
        for (const Fd* stream : {&target_.input, &target_.output, &target_.errors}) {
            fcntl(stream->get(), F_SETFL, O_NONBLOCK);
        }
        if (target_.has_terminal && attachment.signals != nullptr) {
            copy_terminal_size(target_.output);
        }
    }

    ~Relay() {
        if (!reaped_) {
            target_.process.kill_and_reap();
        }
    }

    ProcessExit run() {
        const Clock::time_point started = own_time();
        const ServerWatch* files = attachment_->files;

        bool timed_out = false;
        while (!step()) {
            if (attachment_->signals == nullptr) {
                throw_if_cancelled();
            }
            if (files != nullptr && files->fault()) {
                target_.process.signal(SIGKILL);
            }
            if (attachment_->timeout && own_time() - started > *attachment_->timeout) {
                timed_out = true;
                target_.process.signal(SIGKILL);
            }
        }
        reaped_ = true;
        const int status = target_.process.reap();
        drain();
        return {.status = status == 128 + SIGKILL ? 128 + fatal_signal_ : status,
                .timed_out = timed_out};
    }

private:
    /// A clock that stands still while the process waits for its image's files to be fetched.
    [[nodiscard]] Clock::time_point own_time() const {
        const ServerWatch* files = attachment_->files;
        return Clock::now() - (files != nullptr ? files->status().waited() : 0ns);
    }

    /// Returns whether the process has ended.
    bool step() {
        std::array<pollfd, 6> polled{
            {{.fd = target_.process.fd(), .events = POLLIN},
             {.fd = target_.output.get(), .events = POLLIN},
             {.fd = target_.errors.get(), .events = POLLIN},
             {.fd = pending_.empty() ? source_ : -1, .events = POLLIN},
             {.fd = pending_.empty() ? -1 : target_.input.get(), .events = POLLOUT},
             {.fd = signal_queue(), .events = POLLIN}}};
        poll(polled.data(), polled.size(), 200);
        const auto& [ended, output, errors, source, input, signals] = polled;
        pass_on(target_.output, attachment_->output, output);
        pass_on(target_.errors, attachment_->errors, errors);
        if (source.revents != 0) {
            read_input();
        } else if (input.revents != 0) {
            write_input();
        }
        forward_signals(signals);
        return ended.revents != 0;
    }

    std::size_t pass_on(Fd& stream, const Outlet& outlet, const pollfd& polled) {
        const ssize_t count =
            polled.revents == 0 ? -1 : read(stream.get(), buffer_.data(), buffer_.size());
        if (count > 0) {
            if (!deliver({buffer_.data(), static_cast<std::size_t>(count)}, outlet)) {
                hang_up(stream);
            }
            return static_cast<std::size_t>(count);
        }
        // A terminal gives an error while nobody has it open. Closing it would hang the process up.
        if (polled.revents != 0 && (count == 0 || errno != EAGAIN)) {
            finished_ = std::exchange(stream, Fd());
        }
        return 0;
    }

    /// Returns false if nobody is reading any more.
    bool deliver(std::string_view bytes, const Outlet& outlet) {
        while (!bytes.empty() && await_room(outlet.fd)) {
            const std::string_view part = bytes.substr(0, outlet.fd < 0 ? bytes.size() : PIPE_BUF);
            try {
                outlet.sink->write(part);
            } catch (const Error&) {
                if (await_room(outlet.fd)) {
                    throw;
                }
            }
            bytes.remove_prefix(part.size());
        }
        return bytes.empty();
    }

    bool await_room(int fd) {
        while (fd >= 0) {
            std::array<pollfd, 2> polled{
                {{.fd = fd, .events = POLLOUT}, {.fd = signal_queue(), .events = POLLIN}}};
            poll(polled.data(), polled.size(), 200);
            forward_signals(polled[1]);
            if (polled[0].revents != 0) {
                return polled[0].revents == POLLOUT;
            }
            if (was_told_to_end_ && target_.process.ends_within({})) {
                return false;
            }
        }
        return true;
    }

    void hang_up(Fd& stream) {
        stream.close();
        kill_if_unhandled(SIGPIPE);
        if (target_.has_terminal) {
            target_.input.close();
        }
    }

    void read_input() {
        const ssize_t count = read(source_, buffer_.data(), buffer_.size());
        if (count > 0) {
            pending_.assign(buffer_.data(), static_cast<std::size_t>(count));
            in_mid_line_ = !pending_.ends_with('\n');
            if (target_.has_terminal && contains(pending_, kControlC) &&
                interrupts_first_process()) {
                kill_if_unhandled(SIGINT);
            }
        } else if (count == 0 || errno != EAGAIN) {
            source_ = -1;
            if (target_.has_terminal) {
                pending_.assign(in_mid_line_ ? 2 : 1, kControlD);  // the first only ends that line
            } else {
                target_.input.close();
            }
        }
    }

    void write_input() {
        const ssize_t count = write(target_.input.get(), pending_.data(), pending_.size());
        if (count >= 0) {
            pending_.erase(0, static_cast<std::size_t>(count));
        } else if (errno != EAGAIN) {
            pending_.clear();
            source_ = -1;
        }
    }

    [[nodiscard]] bool interrupts_first_process() const {
        termios settings{};
        return tcgetattr(target_.input.get(), &settings) == 0 && (settings.c_lflag & ISIG) != 0 &&
               tcgetpgrp(target_.input.get()) == target_.process.pid();
    }

    [[nodiscard]] int signal_queue() const {
        return attachment_->signals != nullptr ? attachment_->signals->fd() : -1;
    }

    void forward_signals(const pollfd& polled) {
        for (const int number :
             polled.revents != 0 ? attachment_->signals->take() : std::vector<int>()) {
            was_told_to_end_ =
                was_told_to_end_ || number == SIGINT || number == SIGTERM || number == SIGHUP;
            if (number == SIGWINCH && target_.has_terminal) {
                copy_terminal_size(target_.output);
                continue;
            }
            kill_if_unhandled(number);
            target_.process.signal(number);
            if (number == SIGINT && ++interrupts_ == 3) {
                target_.process.signal(SIGKILL);
            }
        }
    }

    /// The kernel spares a first process a signal that it does not handle, so graft kills it.
    void kill_if_unhandled(int number) {
        const HostProcess& process = target_.process;
        if (target_.is_first && number != SIGWINCH && !process.listens_for(number) &&
            !process.ignores(number)) {
            fatal_signal_ = fatal_signal_ == SIGKILL ? number : fatal_signal_;
            process.signal(SIGKILL);
        }
    }

    /// The process's output is in the pipes by now, but its children may write on for ever.
    void drain() {
        const Clock::time_point deadline = Clock::now() + 200ms;
        for (std::size_t drained = 0; target_.output || target_.errors;) {
            std::array<pollfd, 2> polled{{{.fd = target_.output.get(), .events = POLLIN},
                                          {.fd = target_.errors.get(), .events = POLLIN}}};
            poll(polled.data(), polled.size(), 20);
            const std::size_t count = pass_on(target_.output, attachment_->output, polled[0]) +
                                      pass_on(target_.errors, attachment_->errors, polled[1]);
            drained += count;
            if (Clock::now() > deadline && (count == 0 || drained > 2 * kMiB)) {
                discard_in_background(target_.output, target_.errors);
                return;
            }
        }
    }

    ContainerProcess target_;
    const Attachment* attachment_;
    int source_;
    RawTerminal raw_;
    Fd finished_;
    std::string pending_;
    std::array<char, 64 * kKiB> buffer_{};
    int interrupts_ = 0;
    int fatal_signal_ = SIGKILL;
    bool was_told_to_end_ = false;
    bool in_mid_line_ = false;
    bool reaped_ = false;
};

}  // namespace

ProcessExit relay(ContainerProcess process, const Attachment& attachment) {
    return Relay(std::move(process), attachment).run();
}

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
