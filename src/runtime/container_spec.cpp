#include "runtime/container_spec.hpp"

#include <unistd.h>

#include <utility>

#include "support/error.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

void require_rights_for(const ContainerOptions& options, const Sandbox& sandbox) {
    const CgroupLimits& limits = options.limits;
    for (const auto& [flag, is_given] : {std::pair("--cpus", limits.cpus.has_value()),
                                         std::pair("--cpuset-cpus", !limits.cpu_set.empty()),
                                         std::pair("--memory", limits.memory.has_value()),
                                         std::pair("--pid host", options.host_pid)}) {
        if (is_given && !sandbox.is_real_root()) {
            throw Error::bad_input("graft cannot honour {} without root, since that takes a cgroup",
                                   flag)
                .with_hint("use sudo, or leave it out");
        }
    }
}

void require_cpus_for(const CgroupLimits& limits) {
    if (const long count = sysconf(_SC_NPROCESSORS_ONLN);
        limits.cpus && *limits.cpus > static_cast<double>(count)) {
        throw Error::bad_input("graft cannot honour --cpus {}: this machine has {}", *limits.cpus,
                               count);
    }
    if (const long last = sysconf(_SC_NPROCESSORS_CONF) - 1;
        std::cmp_greater(limits.highest_cpu, last)) {
        throw Error::bad_input("graft cannot honour --cpuset-cpus {}: this machine has 0-{}",
                               limits.cpu_set, last);
    }
}

}  // namespace

void require_possible_options(const ContainerOptions& options, const Sandbox& sandbox) {
    require_rights_for(options, sandbox);
    require_cpus_for(options.limits);
    for (const Volume& volume : options.volumes) {
        if (std::error_code absent; volume.must_exist && !fs::exists(volume.host, absent)) {
            throw Error::not_found("--mount: the source {} does not exist", volume.host.native())
                .with_hint("make it first, or use -v, which does");
        }
    }
    for (const ExtraHost& host : options.extra_hosts) {
        in_context("--add-host", [&] { return host.resolve(options.network == Network::Host); });
    }
}

ContainerSpec plan_container(const RunSettings& image, const ContainerRequest& request,
                             const RootedDirectory& root, const Sandbox& sandbox) {
    require_possible_options(request.options, sandbox);
    const ProcessDefaults defaults = plan_defaults(ProcessDefaults::of(image), request);
    const ProcessSpec process =
        plan_process(request.command, defaults, request.streams.terminal, root, sandbox);
    ContainerOptions options = request.options;
    if (request.place_volumes) {
        append(options.volumes, request.place_volumes(process.account.owner));
    }
    return {.defaults = defaults,
            .process = process,
            .options = options,
            .devices = request.devices,
            .hostname = options.hostname.empty() ? request.default_hostname : options.hostname,
            .network = plan_network(options.network, request.default_network)};
}

ProcessDefaults plan_defaults(ProcessDefaults inherited, const ContainerRequest& request) {
    inherited.env = extend_env(overlay_env(inherited.env, request.devices.env), request.env);
    ProcessDefaults defaults = inherited.overridden(request.options.process);
    defaults.env = extend_env(defaults.env, request.cell_env);
    defaults.workdir = plan_workdir(inherited.workdir, request);
    defaults.groups = request.options.groups;
    append(defaults.groups, request.devices.groups);
    return defaults.overridden(request.overrides);
}

std::string plan_workdir(const std::string& inherited, const ContainerRequest& request) {
    const std::string& flag = request.options.process.workdir;
    const std::string& start = flag.empty() ? inherited : flag;
    return request.workdir.empty() ? start
                                   : ImagePath().navigate(start).navigate(request.workdir).str();
}

NetworkAccess plan_network(Network asked, NetworkAccess by_default) {
    switch (asked) {
        case Network::Default:
            break;
        case Network::Host:
            return NetworkAccess::Host;
        case Network::None:
            return NetworkAccess::Loopback;
        case Network::Bridge:
            return NetworkAccess::Private;
    }
    return by_default;
}

}  // namespace graft
