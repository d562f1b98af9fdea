#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace graft {

struct PublishedPort {
    std::string host_address = "0.0.0.0";
    /// Zero asks for any free port.
    std::uint16_t host_port = 0;
    std::uint16_t port = 0;
    /// Either "tcp" or "udp".
    std::string protocol = "tcp";

    /// Spells the container's side, as in "80/tcp".
    [[nodiscard]] std::string inside() const;
    /// Spells the host's side, as in "0.0.0.0:8080".
    [[nodiscard]] std::string outside() const;
};

/// Parses `[[ADDRESS:][HOST_PORT]:]PORT[/PROTOCOL]`, where each port may be a range.
std::vector<PublishedPort> parse_published_ports(std::string_view text);

/// Gives a free port of the host to each that asks for any. Throws if another's port is taken.
std::vector<PublishedPort> with_free_host_ports(std::vector<PublishedPort> ports);

/// A line for a container's /etc/hosts.
struct ExtraHost {
    std::string name;
    /// An address, or `host-gateway`.
    std::string address;

    /// Puts an address of this host in place of `host-gateway`, or throws if it has none.
    [[nodiscard]] std::string resolve(bool shares_hosts_network) const;
};

/// Parses `NAME:ADDRESS` or `NAME=ADDRESS`.
ExtraHost parse_extra_host(std::string_view text);

void from_json(const nlohmann::json& json, PublishedPort& value);
void to_json(nlohmann::json& json, const PublishedPort& value);

}  // namespace graft
