#include "dockerfile/values.hpp"

#include <fmt/core.h>

#include <cmath>

#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Parses Go's spelling, such as "1m30s" or "0.5s".
std::chrono::nanoseconds parse_interval(std::string_view text) {
    constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
        {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}});
    constexpr double kShortest = 1e6;
    constexpr double kLongest = 1e18;
    double total = 0;
    for (std::string_view rest = text == "0" ? "" : text; !rest.empty();) {
        const auto count = parse_number(take_front(rest, rest.find_first_not_of("0123456789.")));
        const std::string_view name = take_front(rest, rest.find_first_of("0123456789."));
        const auto* unit =
            std::ranges::find_if(kUnits, [&](const auto& each) { return each.first == name; });
        total += count && unit != kUnits.end() ? *count * unit->second : kLongest;
    }
    if (total >= kLongest || (total > 0 && total < kShortest)) {
        throw Error::bad_input("'{}' is not a time of at least 1ms", text)
            .with_hint("write one such as 30s or 1m30s");
    }
    return std::chrono::nanoseconds(std::llround(total));
}

}  // namespace

Strings parse_ports(std::string_view text) {
    const Cut parts = cut(text, "/");
    const std::string protocol = parts.found ? to_lower(parts.after) : "tcp";
    const Cut range = cut(split(parts.before, ':').back(), "-");  // Docker ignores a host's port
    const auto first = parse_unsigned(range.before);
    const auto last = range.found ? parse_unsigned(range.after) : first;
    if (!first || !last || *first > *last || *last > UINT16_MAX ||
        (protocol != "tcp" && protocol != "udp" && protocol != "sctp")) {
        throw Error::bad_input("'{}' is not a port", text)
            .with_hint("write one such as 8000, 53/udp or 8000-8007");
    }
    Strings ports;
    for (std::uint64_t port = *first; port <= *last; ++port) {
        ports.push_back(fmt::format("{}/{}", port, protocol));
    }
    return ports;
}

Network parse_build_network(std::string_view text) {
    if (text.empty() || text == "default") {
        return Network::Default;
    }
    if (text != "host" && text != "none") {
        throw Error::bad_input("graft does not support --network={}", text)
            .with_hint("it knows default, host and none");
    }
    return text == "host" ? Network::Host : Network::None;
}

Healthcheck parse_healthcheck(const Instruction& instruction) {
    const auto flag = [&](const char* name) {
        return replace_all(instruction.flag(name), "\"", "");
    };
    const auto retries = flag("retries").empty() ? 0 : parse_unsigned(flag("retries"));
    if (!retries || *retries > INT32_MAX) {
        throw Error::bad_input("--retries takes a number");
    }
    if (instruction.words == Strings{"NONE"}) {
        return {.test = instruction.words};
    }
    return {.test = instruction.words,
            .interval = parse_interval(flag("interval")),
            .timeout = parse_interval(flag("timeout")),
            .start_period = parse_interval(flag("start-period")),
            .start_interval = parse_interval(flag("start-interval")),
            .retries = static_cast<std::int64_t>(*retries)};
}

std::string with_numeric_group(const std::string& owner) {
    return parse_unsigned(owner) ? fmt::format("{0}:{0}", owner) : owner;
}

}  // namespace graft
