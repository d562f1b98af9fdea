#pragma once

#include "runtime/devices/devices.hpp"
#include "runtime/process_spec.hpp"
#include "runtime/rooted_directory.hpp"
#include "support/progress.hpp"

// The OCI runtime bundle, with Docker's defaults for capabilities, mounts and masked paths.
namespace graft {

struct ContainerSpec {
    ProcessSpec process;
    ContainerOptions options;
    DeviceSet devices;
    std::string hostname;
    /// Otherwise it has only a loopback of its own.
    bool host_network = false;
};

/// The image's settings, then the devices', then `env`, then the flags'. `spec.process` is not
/// read.
ProcessDefaults settings_for(const RunSettings& image, const EnvList& env,
                             const ContainerSpec& spec);

/// Returns the paths in the container that something is mounted on.
std::vector<ImagePath> write_bundle(const ContainerSpec& spec, const fs::path& root,
                                    const fs::path& bundle, const Sandbox& sandbox,
                                    Reporter& reporter);

/// Binds a bundle's volumes onto its root, in this process's namespace, as its container has them.
void mount_volumes(const fs::path& bundle, const RootedDirectory& root);

/// The document for one more process, with the capabilities and limits of the bundle's first.
std::string describe_process(const ProcessSpec& process, const fs::path& bundle);

/// Gives a bundle's first process more variables, for as long as it takes to start it.
class TemporaryVariables : NonMovable {
public:
    TemporaryVariables(const fs::path& bundle, const EnvList& variables);
    ~TemporaryVariables();

private:
    fs::path file_;
    /// Empty if nothing was changed.
    std::string original_;
};

}  // namespace graft
