#pragma once

#include <optional>

#include "runtime/network/ports.hpp"
#include "runtime/volume.hpp"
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

enum class Network : std::uint8_t { Default, Host, None, Bridge };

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

/// The limits that a cgroup sets.
struct CgroupLimits {
    std::optional<double> cpus;
    /// A list such as "0-3,8".
    std::string cpu_set;
    std::uint64_t highest_cpu = 0;
    std::optional<std::uint64_t> memory;

    [[nodiscard]] bool are_set() const { return cpus || !cpu_set.empty() || memory; }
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
    std::vector<PublishedPort> ports;
    std::vector<ExtraHost> extra_hosts;
    bool host_ipc = false;
    bool host_pid = false;
    /// Whether the first process is one that passes signals on and reaps orphans.
    bool has_init = false;
    std::uint64_t shm_size = 64 * kMiB;
    bool privileged = false;
    /// Such as "CAP_SYS_PTRACE", or "ALL".
    Strings added_capabilities;
    Strings dropped_capabilities;
    bool no_new_privileges = false;
    bool unmasked_paths = false;
    bool has_seccomp = true;
    std::vector<Ulimit> ulimits;
    CgroupLimits limits;
};

/// The flags refer to `options`. Relative paths of the host start in `directory`.
std::vector<Flag> process_flags(ProcessOptions& options, const fs::path& directory);
std::vector<Flag> container_flags(ContainerOptions& options, const fs::path& directory);

/// `words` must be nothing but flags.
void apply_container_flags(const Strings& words, const fs::path& directory,
                           ContainerOptions& options);

}  // namespace graft
