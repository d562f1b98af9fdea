#pragma once

#include "layers/change/upper_directory.hpp"
#include "recipe/step.hpp"
#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"

namespace graft {

/// How a build runs its commands.
struct CommandOptions {
    /// Only a build that runs none can do without.
    std::optional<Sandbox> sandbox;
    bool use_cache = true;
    /// For a step that does not say. The default is the host's.
    Network network = Network::Default;
    /// `--secret`, by id.
    std::map<std::string, std::string> secrets;

    [[nodiscard]] const Sandbox& require_sandbox() const;
};

struct CommandRun {
    const RunStep* step = nullptr;
    const std::vector<Layer>* layers = nullptr;
    const RunSettings* image = nullptr;
    /// The same layers.
    MergedView files;
    std::vector<Volume> volumes;
    /// Goes before each line of its output.
    std::string prefix;
};

/// All that its result depends on, but for the layers below it. No secret is in it.
std::string describe_for_cache(const RunStep& step, const RunSettings& image,
                               const CommandOptions& options);

/// Runs it in a container, and gives what it changed. That refers to `directory`, which starts
/// empty. Throws if it fails.
LayerMembers run_in_image(const CommandRun& run, const fs::path& directory,
                          const CommandOptions& options, Workspace& workspace);

bool has_network(const RunStep& step, const CommandOptions& options);

}  // namespace graft
