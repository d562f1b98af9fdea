#pragma once

#include <thread>

#include "lazy/server_plan.hpp"
#include "lazy/server_status.hpp"
#include "support/os/host_process.hpp"

namespace graft {

/// Tells whether a container was given its files. Whatever ran after a fault may have taken a
/// missing file for an absent one, so its exit status means nothing.
///
/// A process that waits for a silent server cannot even be killed, so this also kills such a
/// server.
class ServerWatch : NonMovable {
public:
    explicit ServerWatch(const ServerFiles& files);
    /// Returns null if the container in `directory` was last mounted without a server.
    static std::unique_ptr<ServerWatch> find(const fs::path& directory);

    [[nodiscard]] const ServerStatus& status() const { return status_; }
    /// Describes the latest fault, or the server's death.
    [[nodiscard]] std::optional<std::string> fault() const;

    /// Asks the server to end, and kills it if it does not.
    void stop_server() const;

private:
    void watch(std::chrono::seconds patience, const std::stop_token& stop) const;

    ServerStatus status_;
    std::optional<HostProcess> process_;
    std::jthread watchdog_;
};

}  // namespace graft
