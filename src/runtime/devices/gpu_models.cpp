#include "runtime/devices/gpu_models.hpp"

#include "runtime/devices/gpus.hpp"
#include "support/os/file.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::vector<HostGpu> amd_gpus() {
    std::vector<HostGpu> gpus;
    for (const auto& [node, architecture] : find_amd_gpus()) {
        const auto name = try_read_file("/sys/class/drm" / node.filename() / "device/product_name");
        gpus.push_back(
            {.architecture = architecture, .name = std::string(trim(name.value_or("")))});
    }
    return gpus;
}

std::vector<HostGpu> nvidia_gpus() {
    if (!find_program("nvidia-smi")) {
        return {};
    }
    const CommandResult listing = run_command(
        {.arguments = {"nvidia-smi", "--query-gpu=compute_cap,name", "--format=csv,noheader"},
         .timeout = std::chrono::seconds(30)});
    std::vector<HostGpu> gpus;
    for (const std::string_view line : split_lines(listing.out)) {
        if (const Cut parts = cut(line, ", "); listing.status == 0 && parse_number(parts.before)) {
            gpus.push_back({.architecture = "sm_" + replace_all(parts.before, ".", ""),
                            .name = std::string(parts.after)});
        }
    }
    return gpus;
}

}  // namespace

std::vector<HostGpu> list_gpu_models() {
    const std::vector<HostGpu> amd = amd_gpus();
    return amd.empty() ? nvidia_gpus() : amd;
}

}  // namespace graft
