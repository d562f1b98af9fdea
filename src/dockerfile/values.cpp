#include "dockerfile/values.hpp"

#include <fmt/core.h>

#include "support/text/strings.hpp"

namespace graft {
namespace {

std::uint32_t parse_id(std::string_view text) {
    const auto id = parse_unsigned(text);
    if (!id || *id >= UINT32_MAX) {
        throw Error::bad_input("'{}' is not a user's or a group's number", text);
    }
    return static_cast<std::uint32_t>(*id);
}

void set_option(std::string_view option, const ImagePath& workdir, SecretMount& mount) {
    const Cut parts = cut(option, "=");
    const std::string key = to_lower(parts.before);
    const std::string_view value = parts.after;
    if (key == "id" || key == "source" || key == "src") {
        mount.id = value;
    } else if (key == "target" || key == "dst" || key == "destination") {
        mount.file = workdir.navigate(value);
    } else if (key == "env") {
        mount.variable = value;
    } else if (key == "required" && (!parts.found || value == "true" || value == "false")) {
        mount.required = value != "false";
    } else if (key == "mode") {
        mount.mode = parse_file_mode(value);
    } else if (key == "uid" || key == "gid") {
        (key == "uid" ? mount.owner.uid : mount.owner.gid) = parse_id(value);
    } else if (option != "type=secret") {
        throw Error::bad_input("graft does not support '{}' in a secret's mount", option)
            .with_hint("it knows id, target, env, required, mode, uid and gid");
    }
}

}  // namespace

std::uint32_t parse_file_mode(std::string_view text) {
    const auto mode = parse_unsigned(text, 8);
    if (!mode || *mode > 07777) {
        throw Error::bad_input("'{}' is not a mode in octal", text)
            .with_hint("write one such as 755");
    }
    return static_cast<std::uint32_t>(*mode);
}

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

SecretMount parse_secret_mount(std::string_view text, const ImagePath& workdir) {
    SecretMount mount;
    for (const std::string_view option : split(text, ',')) {
        set_option(option, workdir, mount);
    }
    if (mount.id.empty() && mount.file) {
        mount.id = mount.file->name();
    }
    if (mount.id.empty()) {
        throw Error::bad_input("a secret's mount needs an id or a target");
    }
    if (!mount.file && mount.variable.empty()) {
        mount.file = ImagePath::parse("/run/secrets") / mount.id;
    }
    return mount;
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

}  // namespace graft
