#pragma once

#include "runtime/devices/devices.hpp"
#include "runtime/process_spec.hpp"

// Build commands, checks and lasting containers all say what they want in a `ContainerRequest`.
namespace graft {

enum class NetworkAccess : std::uint8_t { Host, Loopback, Private };

struct ContainerRequest {
    ContainerOptions options;
    DeviceSet devices;
    /// Variables apply in this order: the image's, the devices', `env`, the flags', `cell_env`.
    EnvList env;
    EnvList cell_env;
    /// The overrides apply last of all, as flags that a user types on top of a cell must.
    ProcessOptions overrides;
    /// A relative path starts in the directory that the flags or the image name.
    std::string workdir;
    /// Gives volumes that override the flags', with any copies owned by the container's user.
    std::function<std::vector<Volume>(const Owner&)> place_volumes;
    Strings command;
    StreamsWanted streams;
    NetworkAccess default_network = NetworkAccess::Host;
    std::string default_hostname = "graft";
};

/// A container with nothing left to look up or decide.
struct ContainerSpec {
    ProcessDefaults defaults;
    ProcessSpec process;
    ContainerOptions options;
    DeviceSet devices;
    std::string hostname;
    NetworkAccess network = NetworkAccess::Loopback;
    /// Set if `graft-init` has to make a user namespace inside the container.
    bool switches_user = false;
};

/// Throws for the options that this user or this machine cannot have honoured. Parsing leaves that
/// open, since a recipe is also read on machines that never run its checks.
void require_possible_options(const ContainerOptions& options, const Sandbox& sandbox);

ContainerSpec plan_container(const RunSettings& image, const ContainerRequest& request,
                             const RootedDirectory& root, const Sandbox& sandbox);

// The parts of that plan which need no files, for cache keys and for commands run elsewhere.
ProcessDefaults plan_defaults(ProcessDefaults inherited, const ContainerRequest& request);
std::string plan_workdir(const std::string& inherited, const ContainerRequest& request);
NetworkAccess plan_network(Network asked, NetworkAccess by_default);

}  // namespace graft
