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
    /// The addresses are in Docker's range, which sites keep free.
    static constexpr std::string_view kRange = "172.17.0.0/24";
    static constexpr std::string_view kAddress = "172.17.0.100";
    static constexpr std::string_view kNameServer = "172.17.0.3";

    /// Throws, with a remedy, unless this machine and this user can make one.
    static void require_possible();
    /// Where a bundle's container finds the namespace, while this object lives.
    static fs::path namespace_in(const fs::path& bundle) { return bundle / "network"; }

    PrivateNetwork(const fs::path& bundle, const std::vector<PublishedPort>& ports);
    /// The published ports are free again once this has returned.
    ~PrivateNetwork();

    /// Keeps the network up until that process ends, even if this one is killed.
    void outlive_us_for(const HostProcess& process) const;

private:
    void start(const fs::path& bundle, bool has_ports);

    Fd namespace_;
    /// slirp4netns ends when the last writer of this pipe has gone.
    Pipe lifeline_ = make_pipe();
    std::optional<HostProcess> slirp_;
};

}  // namespace graft
