#include "runtime/network/name_files.hpp"

#include <fmt/core.h>

#include "runtime/network/private_network.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string hosts_of(const ContainerSpec& spec) {
    std::string text = "127.0.0.1 localhost\n::1 localhost\n";
    for (const ExtraHost& host : spec.options.extra_hosts) {
        text +=
            fmt::format("{} {}\n", host.resolve(spec.network == NetworkAccess::Host), host.name);
    }
    if (spec.network == NetworkAccess::Host) {
        text += read_file_if_present("/etc/hosts").value_or("") + "\n";
    }
    return text + fmt::format("{} {}\n",
                              spec.network == NetworkAccess::Private ? PrivateNetwork::kAddress
                                                                     : "127.0.1.1",
                              spec.hostname);
}

std::string resolver_settings_of(const ContainerSpec& spec) {
    if (spec.network == NetworkAccess::Loopback) {
        return {};
    }
    std::string host = read_file_if_present("/etc/resolv.conf").value_or("");
    if (spec.network == NetworkAccess::Host) {
        return host;
    }
    // slirp4netns passes queries on to the host's first name server, even one on the loopback.
    std::string text = fmt::format("nameserver {}\n", PrivateNetwork::kNameServer);
    for (const std::string_view line : split_lines(host)) {
        const Strings fields = split_fields(line);
        if (fields.size() > 1 && (fields[0] != "nameserver" ||
                                  (!fields[1].starts_with("127.") && !contains(fields[1], ':')))) {
            text.append(line) += '\n';
        }
    }
    return text;
}

}  // namespace

std::map<std::string, std::string> name_files_of(const ContainerSpec& spec) {
    return {{"/etc/hostname", spec.hostname + "\n"},
            {"/etc/hosts", hosts_of(spec)},
            {"/etc/resolv.conf", resolver_settings_of(spec)}};
}

}  // namespace graft
