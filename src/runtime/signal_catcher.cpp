#include "runtime/signal_catcher.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

namespace graft {
namespace {

std::atomic<int> queue_writer = -1;

void enqueue(int number) {
    const int saved = errno;
    const auto byte = static_cast<unsigned char>(number);
    [[maybe_unused]] const ssize_t written = write(queue_writer, &byte, 1);
    errno = saved;
}

}  // namespace

SignalCatcher::SignalCatcher() : queue_(make_pipe()) {
    fcntl(queue_.reader.get(), F_SETFL, O_NONBLOCK);
    fcntl(queue_.writer.get(), F_SETFL, O_NONBLOCK);
    queue_writer = queue_.writer.get();
    struct sigaction action{};
    action.sa_handler = enqueue;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH}) {
        sigaction(number, nullptr, &previous_[number]);
        // nohup must keep its effect.
        if (number != SIGHUP || previous_[number].sa_handler != SIG_IGN) {
            sigaction(number, &action, nullptr);
        }
    }
}

SignalCatcher::~SignalCatcher() {
    for (const auto& [number, action] : previous_) {
        sigaction(number, &action, nullptr);
    }
    queue_writer = -1;
}

std::vector<int> SignalCatcher::take() const {
    std::vector<int> numbers;
    for (unsigned char byte = 0; read(fd(), &byte, 1) == 1;) {
        numbers.push_back(byte);
    }
    return numbers;
}

}  // namespace graft
