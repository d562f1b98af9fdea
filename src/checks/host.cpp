#include "checks/host.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

std::vector<HostGpu> select_gpus(const std::vector<HostGpu>& all, const GpuRequest& wanted) {
    std::vector<HostGpu> gpus;
    for (std::size_t i = 0; i < std::min(all.size(), wanted.count.value_or(all.size())); ++i) {
        const auto may_mean = [&](const std::string& id) {
            return parse_unsigned(id).value_or(i) == i;
        };
        if (wanted.ids.empty() || std::ranges::any_of(wanted.ids, may_mean)) {
            gpus.push_back(all[i]);
        }
    }
    // A UUID may have stood for any of the GPUs, so the list is cut only if they are alike.
    if (!wanted.ids.empty() && !common_architecture(gpus).empty()) {
        gpus.resize(std::min(gpus.size(), wanted.ids.size()));
    }
    return gpus;
}

}  // namespace

Host Host::examine(const std::optional<GpuRequest>& wanted) {
    utsname system{};
    uname(&system);
    return {.name = std::data(system.nodename),
            .kernel = std::data(system.release),
            .cpus = cpu_count(),
            .gpus = select_gpus(list_gpu_models(), wanted.value_or(GpuRequest()))};
}

std::string common_architecture(const std::vector<HostGpu>& gpus) {
    const bool are_alike = !gpus.empty() && std::ranges::all_of(gpus, [&](const HostGpu& gpu) {
        return gpu.architecture == gpus.front().architecture;
    });
    return are_alike ? gpus.front().architecture : "";
}

void require_gpu_device() {
    const char* device = path_exists("/dev/kfd") ? "/dev/kfd" : "/dev/nvidiactl";
    if (!path_exists(device)) {
        throw Error::not_found("no GPU was found: there is neither /dev/kfd nor /dev/nvidiactl")
            .with_hint(
                "start the job's container with '--device /dev/kfd --device /dev/dri', or '--gpus all' for NVIDIA");
    }
    if (access(device, R_OK | W_OK) < 0) {
        throw Error(ErrorKind::Denied, fmt::format("there is no permission to use {}", device),
                    "add the job's user to the group that owns it");
    }
}

}  // namespace graft
