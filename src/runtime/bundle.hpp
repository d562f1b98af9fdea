#pragma once

#include "runtime/container_spec.hpp"
#include "support/progress.hpp"

// The OCI runtime bundle, with Docker's defaults for capabilities, mounts and masked paths.
namespace graft {

/// Returns the paths in the container that something is mounted on.
std::vector<ImagePath> write_bundle(const ContainerSpec& spec, const fs::path& root,
                                    const fs::path& bundle, const Sandbox& sandbox,
                                    Reporter& reporter);

/// Binds a bundle's volumes onto its root, in this process's namespace, as its container has them.
void mount_volumes(const fs::path& bundle, const RootedDirectory& root);

/// Writes runc's JSON for one more process, with the capabilities and limits of the first.
std::string describe_process(const ProcessSpec& process, const fs::path& bundle);

/// Gives a bundle's first process more variables, for as long as it takes to start it.
class TemporaryVariables : NonMovable {
public:
    TemporaryVariables(const fs::path& bundle, const EnvList& variables);
    ~TemporaryVariables();

private:
    fs::path file_;
    /// The original text is empty if nothing was changed.
    std::string original_;
};

}  // namespace graft
