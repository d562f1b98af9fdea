#pragma once

#include <map>
#include <optional>

#include "layers/files/image_path.hpp"
#include "support/stream.hpp"
#include "support/text/flags.hpp"

// The flags of `docker run`, for a command line or for a recipe's `options`.
namespace graft {

/// The options that `exec` shares with `run`.
struct ProcessOptions {
    /// `NAME=VALUE`, or `NAME` for the host's value.
    Strings env;
    std::vector<fs::path> env_files;
    std::string user;
    std::string workdir;
};

enum class Network : std::uint8_t { Default, Host, None };

struct Volume {
    fs::path host;
    ImagePath target;
    bool read_only = false;
};

/// Orders a parent before what is in it. The later of two volumes with one target wins.
std::map<ImagePath, Volume> by_target(const std::vector<Volume>& volumes);

struct DeviceRequest {
    /// A device, or a directory of them.
    fs::path host;
    ImagePath target;
    std::string permissions = "rwm";
};

struct GpuRequest {
    /// The GPUs' indexes or names. Without any, the first `count` are taken, or else all.
    Strings ids;
    std::optional<std::size_t> count;
};

struct Ulimit {
    static constexpr std::uint64_t kUnlimited = UINT64_MAX;

    /// Such as "memlock".
    std::string name;
    int resource = 0;
    std::uint64_t soft = 0;
    std::uint64_t hard = 0;
};

struct ContainerOptions {
    ProcessOptions process;
    std::vector<Volume> volumes;
    std::vector<DeviceRequest> devices;
    /// Such as "nvidia.com/gpu=0".
    Strings cdi_devices;
    std::optional<GpuRequest> gpus;
    Strings groups;
    std::string hostname;
    Network network = Network::Default;
    bool host_ipc = false;
    std::uint64_t shm_size = 64 * kMiB;
    bool privileged = false;
    /// Such as "CAP_SYS_PTRACE", or "ALL".
    Strings added_capabilities;
    Strings dropped_capabilities;
    bool no_new_privileges = false;
    bool unmasked_paths = false;
    std::vector<Ulimit> ulimits;
};

/// The flags refer to `options`. Relative paths of the host start in `directory`.
std::vector<Flag> process_flags(ProcessOptions& options, const fs::path& directory);
std::vector<Flag> container_flags(ContainerOptions& options, const fs::path& directory);

/// `words` must be nothing but flags.
void apply_container_flags(const Strings& words, const fs::path& directory,
                           ContainerOptions& options);

}  // namespace graft
