#include "build/run/agent_proxy.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "support/error.hpp"
#include "support/os/unix_socket.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// Returns false when the connection is over. Messages are small, so one that does not fit at once
/// is for a peer that has stopped reading.
bool pass_message(const Fd& from, const Fd& to) {
    std::array<char, 16 * kKiB> buffer{};
    const ssize_t size = read(from.get(), buffer.data(), buffer.size());
    return size > 0 && send(to.get(), buffer.data(), static_cast<std::size_t>(size),
                            MSG_DONTWAIT | MSG_NOSIGNAL) == size;
}

}  // namespace

AgentProxy::AgentProxy(const fs::path& socket, fs::path agent)
    : listener_(listen_at(socket)),
      agent_(std::move(agent)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void AgentProxy::serve(const std::stop_token& stop) const {
    std::vector<std::array<Fd, 2>> connections;
    while (!stop.stop_requested()) {
        std::vector<pollfd> polled;
        for (const auto& [client, agent] : connections) {
            polled.push_back({.fd = client.get(), .events = POLLIN});
            polled.push_back({.fd = agent.get(), .events = POLLIN});
        }
        polled.push_back({.fd = listener_.get(), .events = POLLIN});
        poll(polled.data(), polled.size(), kWaitSlice.count());
        for (std::size_t i = 0; i + 1 < polled.size(); ++i) {
            auto& ends = connections[i / 2];
            if (polled[i].revents != 0 && !pass_message(ends.at(i % 2), ends.at(1 - (i % 2)))) {
                ends = {};
            }
        }
        std::erase_if(connections, [](const auto& ends) { return !ends.front(); });
        try {
            if (Fd client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)); client) {
                connections.push_back({std::move(client), connect_to(agent_)});
            }
        } catch (const Error&) {
            // Ignored: the command finds its connection closed, and says so itself.
        }
    }
}

}  // namespace graft
