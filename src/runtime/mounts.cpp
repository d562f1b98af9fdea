#include "runtime/mounts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "runtime/network/name_files.hpp"
#include "support/error.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Mount virtual_mount(const char* target, const char* type, Strings options) {
    return {.source = type, .target = target, .type = type, .options = std::move(options)};
}

/// A mount keeps its source's flags unless it is given any, `rw` included. So a read-only one has
/// to repeat them: without root the kernel refuses to drop them, and as root they would be lost.
Mount bind_mount(const fs::path& source, std::string target, bool read_only = false) {
    constexpr std::array<std::pair<unsigned long, const char*>, 6> kFlags{
        {{ST_NOSUID, "nosuid"},
         {ST_NODEV, "nodev"},
         {ST_NOEXEC, "noexec"},
         {ST_NOATIME, "noatime"},
         {ST_NODIRATIME, "nodiratime"},
         {ST_RELATIME, "relatime"}}};
    Mount mount{.source = fs::absolute(source),
                .target = std::move(target),
                .options = {"rbind", "rprivate"}};
    if (!read_only) {
        return mount;
    }
    struct statvfs status{};
    checked(statvfs(source.c_str(), &status), "examine", source.native());
    mount.options.emplace_back("ro");
    for (const auto& [flag, name] : kFlags) {
        if ((status.f_flag & flag) != 0) {
            mount.options.emplace_back(name);
        }
    }
    if ((status.f_flag & (ST_NOATIME | ST_RELATIME)) == 0) {
        mount.options.emplace_back("strictatime");
    }
    return mount;
}

Mount tmpfs_mount(const Volume& volume, const Sandbox& sandbox) {
    Mount mount = virtual_mount(volume.target.str().c_str(), "tmpfs", volume.options);
    if (volume.read_only) {
        mount.options.emplace_back("ro");
    }
    if (sandbox.has_single_id()) {  // that id owns everything, and the kernel refuses any other
        std::erase_if(mount.options, [](const std::string& option) {
            return option.starts_with("uid=") || option.starts_with("gid=");
        });
    }
    return mount;
}

std::vector<Mount> system_mounts(const ContainerSpec& spec, const Sandbox& sandbox) {
    const ContainerOptions& options = spec.options;
    std::vector<Mount> mounts{
        virtual_mount("/proc", "proc", {"nosuid", "noexec", "nodev"}),
        virtual_mount("/dev", "tmpfs", {"nosuid", "strictatime", "mode=755", "size=65536k"}),
        virtual_mount("/dev/pts", "devpts",
                      {"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"})};
    if (!sandbox.has_single_id()) {
        mounts.back().options.emplace_back("gid=5");
    }
    if (options.host_ipc) {
        mounts.push_back(bind_mount("/dev/shm", "/dev/shm"));
        if (path_exists("/dev/mqueue")) {
            mounts.push_back(bind_mount("/dev/mqueue", "/dev/mqueue"));
        }
    } else {
        mounts.push_back(virtual_mount(
            "/dev/shm", "tmpfs",
            {"nosuid", "noexec", "nodev", "mode=1777", fmt::format("size={}", options.shm_size)}));
        mounts.push_back(virtual_mount("/dev/mqueue", "mqueue", {"nosuid", "noexec", "nodev"}));
    }
    // Only the owner of a network namespace may mount a new sysfs for it.
    if (sandbox.is_real_root() || spec.network != NetworkAccess::Host) {
        mounts.push_back(virtual_mount(
            "/sys", "sysfs", {"nosuid", "noexec", "nodev", options.privileged ? "rw" : "ro"}));
    } else {
        mounts.push_back(bind_mount("/sys", "/sys", true));
        mounts.back().options.insert(mounts.back().options.end(), {"nosuid", "noexec", "nodev"});
    }
    if (options.limits.are_set()) {  // programs such as Ray size themselves by what they find here
        mounts.push_back(
            virtual_mount("/sys/fs/cgroup", "cgroup", {"nosuid", "noexec", "nodev", "ro"}));
    }
    return mounts;
}

/// The files are copies, so that the container cannot change the host's.
void add_name_files(const ContainerSpec& spec, const fs::path& bundle, std::vector<Mount>& mounts) {
    for (const auto& [path, content] : name_files_of(spec)) {
        const fs::path copy = bundle / fs::path(path).filename();
        write_file(copy, content);
        fs::permissions(copy, static_cast<fs::perms>(kPlainMode));
        mounts.push_back(bind_mount(copy, path));
    }
}

}  // namespace

void bind_into(const RootedDirectory& root, const std::string& target, const fs::path& source,
               bool read_only) {
    constexpr unsigned long kKept = ST_NOSUID | ST_NODEV | ST_NOEXEC;  // they equal the MS_ flags
    const Fd point = root.open(target, O_PATH);
    struct statvfs status{};
    if (!point || statvfs(source.c_str(), &status) < 0) {
        return;
    }
    checked(mount(source.c_str(), path_of_descriptor(point).c_str(), nullptr, MS_BIND | MS_REC,
                  nullptr),
            "mount", target);
    if (read_only) {
        checked(mount(nullptr, path_of_descriptor(root.open(target, O_PATH)).c_str(), nullptr,
                      MS_BIND | MS_REMOUNT | MS_RDONLY | (status.f_flag & kKept), nullptr),
                "mount", target);
    }
}

std::vector<DeviceNode> device_nodes(const ContainerSpec& spec) {
    std::vector<DeviceNode> nodes = spec.devices.nodes;
    for (const DeviceNode& node :
         spec.options.privileged ? all_host_devices() : std::vector<DeviceNode>()) {
        if (!contains(spec.devices.nodes, node.target, &DeviceNode::target)) {
            nodes.push_back(node);
        }
    }
    return nodes;
}

std::vector<Mount> plan_mounts(const ContainerSpec& spec, const fs::path& bundle,
                               const Sandbox& sandbox) {
    std::vector<Mount> mounts = system_mounts(spec, sandbox);
    add_name_files(spec, bundle, mounts);
    if (!sandbox.is_real_root()) {  // only root can make device nodes
        for (const DeviceNode& node : device_nodes(spec)) {
            mounts.push_back(bind_mount(node.host, node.target.str()));
        }
    }
    append(mounts, spec.devices.mounts);

    for (const auto& [target, volume] : by_target(spec.options.volumes)) {
        if (volume.kind == Volume::Kind::Tmpfs) {
            mounts.push_back(tmpfs_mount(volume, sandbox));
            continue;
        }
        if (!path_exists(volume.host)) {
            in_context("--volume", [&] { make_directories(volume.host); });
        }
        mounts.push_back(bind_mount(volume.host, volume.target.str(), volume.read_only));
    }
    return mounts;
}

}  // namespace graft
