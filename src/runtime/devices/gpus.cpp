#include "runtime/devices/gpus.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "runtime/devices/cdi.hpp"
#include "runtime/devices/no_gpu.hpp"
#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kComputeDevice = "/dev/kfd";
constexpr const char* kTopology = "/sys/class/kfd/kfd/topology/nodes";
/// On AMD's Kubernetes runners, this file has the Docker flags for the job's share of the GPUs.
constexpr const char* kRunnerFlags = "/etc/podinfo/gha-render-devices";

ContainerOptions runner_options() {
    ContainerOptions options;
    if (path_exists(kRunnerFlags)) {
        in_context(kRunnerFlags, [&] {
            apply_container_flags(split_shell_words(read_text_file(kRunnerFlags)), "/", options);
        });
    }
    return options;
}

std::optional<AmdGpu> read_node(const fs::path& directory) {
    // The file of another container's GPU cannot be read.
    const std::string text = try_read_file(directory / "properties").value_or("");
    std::map<std::string_view, std::uint64_t> properties;
    for (const std::string_view line : split_lines(text)) {
        const Cut parts = cut(trim(line), " ");
        properties[parts.before] = parse_unsigned(trim(parts.after)).value_or(0);
    }
    if (properties["simd_count"] == 0) {
        return std::nullopt;
    }
    const std::uint64_t version = properties["gfx_target_version"];
    return AmdGpu{.render_node = fmt::format("/dev/dri/renderD{}", properties["drm_render_minor"]),
                  .architecture = version == 0 ? ""
                                               : fmt::format("gfx{}{:x}{:x}", version / 10'000,
                                                             version / 100 % 100, version % 100)};
}

/// Maps each number to the directory entry whose name is `prefix` and that number.
std::map<std::uint64_t, fs::path> numbered_entries(const fs::path& directory,
                                                   std::string_view prefix) {
    std::map<std::uint64_t, fs::path> entries;
    for (const std::string& name : list_directory_if_present(directory)) {
        std::string_view digits = name;
        if (const auto number =
                consume_prefix(digits, prefix) ? parse_unsigned(digits) : std::nullopt) {
            entries[*number] = directory / name;
        }
    }
    return entries;
}

/// Returns the positions in `names` of the GPUs that the request chooses.
std::vector<std::size_t> choose(const GpuRequest& request, const Strings& names) {
    Strings ids = request.ids;
    // A count that is too large asks for one GPU beyond the last, which is then reported.
    const std::size_t count = std::min(request.count.value_or(names.size()), names.size() + 1);
    for (std::size_t i = 0; request.ids.empty() && i < count; ++i) {
        ids.push_back(i < names.size() ? names[i] : std::to_string(i));
    }
    std::vector<std::size_t> chosen;
    for (const std::string& id : ids) {
        const auto found = std::ranges::find(names, id);
        if (found == names.end()) {
            throw Error::not_found("there is no GPU {}", id)
                .with_hint("this machine has " + join(names, ", "));
        }
        chosen.push_back(static_cast<std::size_t>(found - names.begin()));
    }
    return chosen;
}

void add_gpu_node(const fs::path& path, DeviceSet& devices) {
    devices.add({.host = path, .target = ImagePath::parse(path.native())});
    const std::string group = std::to_string(devices.nodes.back().gid);
    if (access(path.c_str(), R_OK | W_OK) < 0) {
        throw Error(
            ErrorKind::Denied,
            fmt::format("no GPU access: this user may not open {}", path.native()),
            fmt::format(
                "join the group that 'ls -l {}' shows, as with 'sudo usermod -aG render $USER', and log in again",
                path.native()));
    }
    // The group is added by number, since its name may mean another one in the image.
    if (group != "0" && !contains(devices.groups, group)) {
        devices.groups.push_back(group);
    }
}

/// A vendor lists each GPU by index and again by UUID. Each one's nodes follow those common to all.
std::vector<MachineGpu> list_cdi_gpus() {
    auto [kind, names] = find_cdi_gpus();
    const bool has_indexes = contains(names, "0");
    std::erase_if(names, [&](const std::string& name) {
        return has_indexes ? !parse_unsigned(name) : name == "all";
    });
    std::vector<DeviceSet> sets(names.size());
    std::map<fs::path, std::size_t> users;
    for (std::size_t i = 0; i < names.size(); ++i) {
        add_cdi_devices({fmt::format("{}={}", kind, names[i])}, sets[i]);
        for (const DeviceNode& node : sets[i].nodes) {
            ++users[node.host];
        }
    }
    std::vector<MachineGpu> gpus;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const auto own =
            filtered(sets[i].nodes, [&](const DeviceNode& node) { return users[node.host] == 1; });
        const auto usable = filtered(
            own, [](const DeviceNode& node) { return access(node.host.c_str(), R_OK) == 0; });
        if (!own.empty()) {
            gpus.push_back({.id = names[i], .node = (usable.empty() ? own : usable).back().host});
        }
    }
    return gpus;
}

}  // namespace

std::vector<MachineGpu> list_machine_gpus() {
    std::vector<MachineGpu> gpus;
    for (const AmdGpu& gpu : find_amd_gpus()) {
        gpus.push_back({.id = std::to_string(gpus.size()), .node = gpu.render_node});
    }
    return gpus.empty() ? list_cdi_gpus() : gpus;
}

std::vector<MachineGpu> gpus_within(const DeviceSet& devices, const ContainerOptions& options) {
    if (devices.nodes.empty() && !options.privileged) {
        return {};
    }
    return filtered(list_machine_gpus(), [&](const MachineGpu& gpu) {
        return options.privileged ||
               std::ranges::any_of(devices.nodes,
                                   [&](const DeviceNode& node) { return node.is(gpu.node); });
    });
}

std::vector<AmdGpu> find_amd_gpus() {
    std::vector<AmdGpu> gpus;
    for (const auto& [number, directory] : numbered_entries(kTopology, "")) {
        if (const auto gpu = read_node(directory)) {
            gpus.push_back(*gpu);
        }
    }
    if (!path_exists(kTopology)) {
        for (const auto& [number, node] : numbered_entries("/dev/dri", "renderD")) {
            gpus.push_back({.render_node = node});
        }
    }
    const std::vector<DeviceRequest> share = runner_options().devices;
    std::erase_if(gpus, [&](const AmdGpu& gpu) {
        const auto covers = [&](const DeviceRequest& device) {
            return device.host == gpu.render_node ||
                   device.host / "" == gpu.render_node.parent_path() / "";
        };
        return !path_exists(kComputeDevice) || !path_exists(gpu.render_node) ||
               (!share.empty() && std::ranges::none_of(share, covers));
    });
    return gpus;
}

void add_gpus(const GpuRequest& request, DeviceSet& devices) {
    if (const std::vector<AmdGpu> gpus = find_amd_gpus(); !gpus.empty()) {
        Strings indexes(gpus.size());
        std::ranges::generate(indexes, [next = 0]() mutable { return std::to_string(next++); });
        add_gpu_node(kComputeDevice, devices);
        for (const std::size_t index : choose(request, indexes)) {
            add_gpu_node(gpus[index].render_node, devices);
        }
        append(devices.groups, runner_options().groups);
        return;
    }
    // A vendor lists each GPU by index and again by UUID, and all of them as "all".
    auto [kind, names] = find_cdi_gpus();
    if (names.empty()) {
        throw NoGpu();
    }
    if (request.ids.empty() && !request.count && contains(names, "all")) {
        names = {"all"};
    } else if (request.ids.empty() && contains(names, "0")) {
        std::erase_if(names, [](const std::string& name) { return !parse_unsigned(name); });
    }
    const Strings wanted = transformed(choose(request, names), [&](std::size_t index) {
        return fmt::format("{}={}", kind, names[index]);
    });
    add_cdi_devices(wanted, devices);
}

}  // namespace graft
