#include "runtime/container_spec.hpp"

#include "support/vectors.hpp"

namespace graft {

ContainerSpec plan_container(const RunSettings& image, const ContainerRequest& request,
                             const RootedDirectory& root, const Sandbox& sandbox) {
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
    if (asked == Network::Default) {
        return by_default;
    }
    return asked == Network::Host ? NetworkAccess::Host : NetworkAccess::Loopback;
}

}  // namespace graft
