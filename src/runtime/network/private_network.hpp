#pragma once

#include <optional>

#include "runtime/network/ports.hpp"
#include "support/os/file.hpp"
#include "support/os/host_process.hpp"

namespace graft {

/// A network namespace that reaches the outside through slirp4netns. It is ready before its
/// container starts, so that the first process finds it working. The host's loopback is out of
/// reach.
class PrivateNetwork : NonMovable {
public:
    /// Sites keep Docker's range free. These addresses are at its far end, so that they hide
    /// neither a Docker bridge on the same host nor the containers on it.
    static constexpr std::string_view kRange = "172.17.255.0/24";
    static constexpr std::string_view kAddress = "172.17.255.100";
    static constexpr std::string_view kNameServer = "172.17.255.3";

    /// Throws, with a remedy, unless this machine and this user can make one.
    static void require_possible();
    /// Where a bundle's container finds the namespace, until it has started.
    static fs::path namespace_in(const fs::path& bundle) { return bundle / "network"; }
    /// Whether a bundle's network still holds its ports, whichever process made it.
    static bool is_up(const fs::path& bundle);

    PrivateNetwork(const fs::path& bundle, const std::vector<PublishedPort>& ports);
    /// The published ports are free again once this has returned.
    ~PrivateNetwork();

    /// Call this when the container has started. The network then stays up until the container's
    /// first process ends, even if this one is killed.
    void outlive_us_for(const HostProcess& process);

private:
    const HostProcess& start(const fs::path& bundle, bool has_ports);
    void remove_link() const noexcept;
    void end() const noexcept;

    Fd namespace_;
    /// The link to that descriptor, which would later lead to some other process's.
    fs::path link_;
    /// slirp4netns ends when the last writer of this pipe has gone.
    Pipe lifeline_ = make_pipe();
    std::optional<HostProcess> slirp_;
    std::optional<HostProcess> keeper_;
};

}  // namespace graft
