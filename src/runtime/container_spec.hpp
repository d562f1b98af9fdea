#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "layers/files/accounts.hpp"
#include "registry/image_config.hpp"

namespace graft {

/// A command to run in a container, with nothing left to look up.
struct ContainerSpec {
    std::vector<std::string> command;
    EnvList env;
    ImagePath workdir;
    Account account;
    /// Otherwise it has only a loopback of its own.
    bool host_network = false;
    std::uint64_t shm_size = 64 * kMiB;
    std::vector<std::string> added_capabilities;
};

/// Writes an OCI runtime bundle into an empty directory, with Docker's defaults for capabilities,
/// mounts and masked paths.
void write_bundle(const ContainerSpec& spec, const std::filesystem::path& root,
                  const std::filesystem::path& bundle);

}  // namespace graft
