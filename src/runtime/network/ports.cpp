#include "runtime/network/ports.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <array>

#include "support/handle.hpp"
#include "support/json_fields.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kHostGateway = "host-gateway";

struct PortRange {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

std::optional<PortRange> range_in(std::string_view text) {
    const Cut ends = cut(text, "-");
    const auto first = parse_unsigned(ends.before);
    const auto last = ends.found ? parse_unsigned(ends.after) : first;
    if (!first || !last || *first > *last || *last > UINT16_MAX) {
        return std::nullopt;
    }
    return PortRange{.first = *first, .count = *last - *first + 1};
}

bool is_address(int family, const std::string& text) {
    in6_addr parsed{};
    return inet_pton(family, text.c_str(), &parsed) == 1;
}

/// The host's loopback is out of a container's reach, so this is the first of its other addresses.
std::string address_of_this_host() {
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "list", "this host's addresses");
    const Handle<ifaddrs, freeifaddrs> list(first);
    for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
        if (each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET &&
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP) {
            std::array<char, INET_ADDRSTRLEN> text{};
            return inet_ntop(AF_INET,
                             &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr,
                             text.data(), text.size());
        }
    }
    throw Error::failed("host-gateway needs an address of this host, which has only its loopback")
        .with_hint("use --network host");
}

}  // namespace

void for_each_field(Is<PublishedPort> auto& port, const auto& visit) {
    visit("host_address", port.host_address);
    visit("host_port", port.host_port);
    visit("port", port.port);
    visit("protocol", port.protocol);
}

GRAFT_JSON_BY_FIELDS(PublishedPort)

std::string PublishedPort::inside() const {
    return fmt::format("{}/{}", port, protocol);
}

std::string PublishedPort::outside() const {
    return fmt::format("{}:{}", host_address, host_port);
}

std::vector<PublishedPort> parse_published_ports(std::string_view text) {
    constexpr std::uint64_t kMostPorts = 1000;
    const Cut protocol = cut(text, "/");
    auto parts = split(protocol.before, ':');
    parts.insert(parts.begin(), 3 - std::min<std::size_t>(parts.size(), 3), "");
    PublishedPort port{.host_address = std::string(parts[0].empty() ? "0.0.0.0" : parts[0]),
                       .protocol = protocol.found ? to_lower(protocol.after) : "tcp"};
    const auto outside = range_in(parts[1].empty() ? "0" : parts[1]);
    const auto inside = range_in(parts[2]);
    if (parts.size() > 3 || !is_address(AF_INET, port.host_address) ||
        !is_one_of(port.protocol, {"tcp", "udp"}) || !outside || !inside || inside->first == 0 ||
        inside->count > kMostPorts || (outside->first != 0 && outside->count != inside->count)) {
        throw Error::bad_input("graft cannot honour '{}'", text)
            .with_hint("write [[IPV4:]HOST_PORT:]PORT[/tcp|udp], or equal ranges of up to {} ports",
                       kMostPorts);
    }
    std::vector<PublishedPort> ports;
    for (std::uint64_t i = 0; i < inside->count; ++i) {
        port.port = static_cast<std::uint16_t>(inside->first + i);
        port.host_port = static_cast<std::uint16_t>(outside->first == 0 ? 0 : outside->first + i);
        ports.push_back(port);
    }
    return ports;
}

std::vector<PublishedPort> with_free_host_ports(std::vector<PublishedPort> ports) {
    std::vector<Fd> held;  // so that no port is given twice
    for (PublishedPort& port : ports) {
        const bool is_tcp = port.protocol == "tcp";
        const int probe =
            held.emplace_back(
                    checked(socket(AF_INET, (is_tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0),
                            "publish", port.outside()))
                .get();
        const int reuses = is_tcp ? 1 : 0;
        setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses);
        sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port.host_port)};
        inet_pton(AF_INET, port.host_address.c_str(), &address.sin_addr);
        socklen_t size = sizeof address;
        checked(bind(probe, reinterpret_cast<sockaddr*>(&address), size), "publish",
                port.outside());
        if (is_tcp) {  // until one of them listens, sockets that reuse an address may share it
            checked(listen(probe, 0), "publish", port.outside());
        }
        getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
        port.host_port = ntohs(address.sin_port);
    }
    return ports;
}

std::string ExtraHost::resolve(bool shares_hosts_network) const {
    if (address != kHostGateway) {
        return address;
    }
    return shares_hosts_network ? "127.0.0.1" : address_of_this_host();
}

ExtraHost parse_extra_host(std::string_view text) {
    auto [name, address, found] = cut(text, contains(text, '=') ? "=" : ":");
    if (consume_prefix(address, "[")) {
        consume_suffix(address, "]");
    }
    ExtraHost host{.name = std::string(name), .address = std::string(address)};
    if (!is_word(name, ".-_") || (address != kHostGateway && !is_address(AF_INET, host.address) &&
                                  !is_address(AF_INET6, host.address))) {
        throw Error::bad_input("'{}' is not NAME:ADDRESS", text);
    }
    return host;
}

}  // namespace graft
