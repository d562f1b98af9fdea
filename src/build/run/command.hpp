#pragma once

#include "build/run/mount_inputs.hpp"
#include "layers/change/upper_directory.hpp"
#include "recipe/step.hpp"
#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"
#include "support/secrets/leak_search.hpp"

namespace graft {

struct CommandOptions {
    /// A build that runs no command needs no sandbox.
    std::optional<Sandbox> sandbox;
    /// Says why there is no sandbox, if one was tried for.
    std::exception_ptr refusal;
    bool use_cache = true;
    /// Commands reuse only the results of builds with the same scope.
    std::string cache_scope;
    /// The network of steps that name none. The default is the host's.
    Network network = Network::Default;
    /// `--secret`, by id.
    std::map<std::string, std::string> secrets;
    /// The agents' sockets of `--ssh`, by id.
    std::map<std::string, fs::path> ssh_agents;
    /// The flags of `docker run` that every command gets.
    ContainerOptions container;

    [[nodiscard]] const Sandbox& require_sandbox() const;
};

/// What it takes to look at the state in which a command ended.
struct CommandRemains {
    UpperDirectory upper;
    RunSettings settings;
    LeakSearch secrets;
};

struct CommandRun {
    const RunStep* step = nullptr;
    const std::vector<Layer>* layers = nullptr;
    const RunSettings* image = nullptr;
    /// The merged view of `layers`.
    MergedView files;
    const MountInputs* mounts = nullptr;
    /// A hash of all the files that the command has from elsewhere than earlier commands.
    Digest sources;
    std::vector<Volume> volumes;
    /// The prefix goes before each line of the command's output.
    std::string prefix;
    /// Is called if the command exits with a failure, before the error is thrown.
    std::function<void(CommandRemains)> on_failure;
};

/// Describes all that the step's result depends on, except the layers below it and secrets' values.
std::string describe_for_cache(const RunStep& step, const RunSettings& image,
                               const CommandOptions& options);

/// Runs the command in a container and returns its changes, whose contents stay in `directory`. The
/// directory must start empty. Throws if the command fails.
LayerMembers run_in_image(const CommandRun& run, const fs::path& directory,
                          const CommandOptions& options, Workspace& workspace);

bool has_network(const RunStep& step, const CommandOptions& options);

}  // namespace graft
