#include "runtime/mounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/error.hpp"

namespace graft {
namespace {

using Strings = std::vector<std::string>;

Mount special(const char* target, const char* type, Strings options) {
    return {.source = type, .target = target, .type = type, .options = std::move(options)};
}

Mount bound(const fs::path& source, std::string target, bool read_only = false) {
    return {.source = fs::absolute(source),
            .target = std::move(target),
            .options = {"rbind", "rprivate", read_only ? "ro" : "rw"}};
}

std::vector<Mount> system_mounts(const ContainerSpec& spec, const Sandbox& sandbox) {
    const ContainerOptions& options = spec.options;
    std::vector<Mount> mounts{
        special("/proc", "proc", {"nosuid", "noexec", "nodev"}),
        special("/dev", "tmpfs", {"nosuid", "strictatime", "mode=755", "size=65536k"}),
        special("/dev/pts", "devpts",
                {"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"})};
    if (!sandbox.has_single_id()) {
        mounts.back().options.emplace_back("gid=5");
    }
    if (options.host_ipc) {
        mounts.push_back(bound("/dev/shm", "/dev/shm"));
        if (path_exists("/dev/mqueue")) {
            mounts.push_back(bound("/dev/mqueue", "/dev/mqueue"));
        }
    } else {
        mounts.push_back(special(
            "/dev/shm", "tmpfs",
            {"nosuid", "noexec", "nodev", "mode=1777", fmt::format("size={}", options.shm_size)}));
        mounts.push_back(special("/dev/mqueue", "mqueue", {"nosuid", "noexec", "nodev"}));
    }
    // Only the owner of a network namespace may mount a new sysfs for it.
    if (sandbox.is_real_root() || !spec.host_network) {
        mounts.push_back(special("/sys", "sysfs",
                                 {"nosuid", "noexec", "nodev", options.privileged ? "rw" : "ro"}));
    } else {
        mounts.push_back(bound("/sys", "/sys", true));
        mounts.back().options.insert(mounts.back().options.end(), {"nosuid", "noexec", "nodev"});
    }
    return mounts;
}

/// Copies, so that the container cannot change the host's.
void add_name_files(const ContainerSpec& spec, const fs::path& bundle, std::vector<Mount>& mounts) {
    const auto from_host = [&](const char* path) {
        return spec.host_network ? read_file_if_present(path).value_or("") : "";
    };
    const std::vector<std::pair<const char*, std::string>> files{
        {"/etc/hostname", spec.hostname + "\n"},
        {"/etc/hosts", fmt::format("127.0.0.1 localhost\n::1 localhost\n{}\n127.0.1.1 {}\n",
                                   from_host("/etc/hosts"), spec.hostname)},
        {"/etc/resolv.conf", from_host("/etc/resolv.conf")}};
    for (const auto& [path, content] : files) {
        const fs::path copy = bundle / fs::path(path).filename();
        write_file(copy, content);
        fs::permissions(copy, static_cast<fs::perms>(kPlainMode));
        mounts.push_back(bound(copy, path));
    }
}

}  // namespace

std::vector<DeviceNode> device_nodes(const ContainerSpec& spec) {
    std::vector<DeviceNode> nodes = spec.devices.nodes;
    for (const DeviceNode& node :
         spec.options.privileged ? all_host_devices() : std::vector<DeviceNode>()) {
        if (std::ranges::count(spec.devices.nodes, node.target, &DeviceNode::target) == 0) {
            nodes.push_back(node);
        }
    }
    return nodes;
}

std::vector<Mount> plan_mounts(const ContainerSpec& spec, const fs::path& bundle,
                               const Sandbox& sandbox) {
    std::vector<Mount> mounts = system_mounts(spec, sandbox);
    add_name_files(spec, bundle, mounts);
    if (!sandbox.is_real_root()) {  // then nodes cannot be made
        for (const DeviceNode& node : device_nodes(spec)) {
            mounts.push_back(bound(node.host, node.target.str()));
        }
    }
    std::ranges::copy(spec.devices.mounts, std::back_inserter(mounts));

    std::map<ImagePath, Volume> volumes;  // a parent before what is in it; of two, the later
    for (const Volume& volume : spec.options.volumes) {
        volumes[volume.target] = volume;
    }
    for (const auto& [target, volume] : volumes) {
        if (!path_exists(volume.host)) {
            in_context("--volume", [&] { make_directories(volume.host); });
        }
        mounts.push_back(bound(volume.host, volume.target.str(), volume.read_only));
    }
    return mounts;
}

}  // namespace graft
