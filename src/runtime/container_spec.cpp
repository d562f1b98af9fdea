#include "runtime/container_spec.hpp"

#include <fmt/core.h>

#include <set>

#include "support/file.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

using Strings = std::vector<std::string>;

constexpr const char* kHostname = "graft";

Json process_of(const ContainerSpec& spec) {
    std::set<std::string> capabilities{
        "CAP_AUDIT_WRITE", "CAP_CHOWN",   "CAP_DAC_OVERRIDE",     "CAP_FOWNER",    "CAP_FSETID",
        "CAP_KILL",        "CAP_MKNOD",   "CAP_NET_BIND_SERVICE", "CAP_NET_RAW",   "CAP_SETFCAP",
        "CAP_SETGID",      "CAP_SETPCAP", "CAP_SETUID",           "CAP_SYS_CHROOT"};
    capabilities.insert(spec.added_capabilities.begin(), spec.added_capabilities.end());
    Strings env;
    for (const auto& [name, value] :
         overlay_env({{"HOSTNAME", kHostname}, {"HOME", spec.account.home}}, spec.env)) {
        env.push_back(fmt::format("{}={}", name, value));
    }
    return {
        {"args", spec.command},
        {"env", env},
        {"cwd", spec.workdir.str()},
        {"user",
         {{"uid", spec.account.owner.uid},
          {"gid", spec.account.owner.gid},
          {"additionalGids", spec.account.groups},
          {"umask", 022}}},
        {"capabilities",
         {{"bounding", capabilities}, {"effective", capabilities}, {"permitted", capabilities}}}};
}

Json mount_of(const char* destination, const char* type, const Strings& options,
              const std::string& source = {}) {
    return {{"destination", destination},
            {"type", type},
            {"source", source.empty() ? type : source},
            {"options", options}};
}

/// Copies, so that the container cannot change the host's.
Json name_files(const ContainerSpec& spec, const fs::path& bundle) {
    const auto from_host = [&](const char* path) {
        return spec.host_network ? read_file_if_present(path).value_or("") : "";
    };
    const std::vector<std::pair<const char*, std::string>> files{
        {"/etc/hostname", fmt::format("{}\n", kHostname)},
        {"/etc/hosts", fmt::format("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 {}\n{}",
                                   kHostname, from_host("/etc/hosts"))},
        {"/etc/resolv.conf", from_host("/etc/resolv.conf")}};
    Json mounts = Json::array();
    for (const auto& [path, content] : files) {
        const fs::path copy = bundle / fs::path(path).filename();
        write_file(copy, content);
        fs::permissions(copy, static_cast<fs::perms>(kPlainMode));
        mounts.push_back(mount_of(path, "bind", {"bind"}, copy));
    }
    return mounts;
}

Json mounts_of(const ContainerSpec& spec, const fs::path& bundle) {
    Json mounts = {
        mount_of("/proc", "proc", {"nosuid", "noexec", "nodev"}),
        mount_of("/dev", "tmpfs", {"nosuid", "strictatime", "mode=755", "size=65536k"}),
        mount_of("/dev/pts", "devpts",
                 {"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"}),
        mount_of("/dev/shm", "tmpfs",
                 {"nosuid", "noexec", "nodev", "mode=1777", fmt::format("size={}", spec.shm_size)}),
        mount_of("/dev/mqueue", "mqueue", {"nosuid", "noexec", "nodev"}),
        mount_of("/sys", "sysfs", {"nosuid", "noexec", "nodev", "ro"})};
    const Json files = name_files(spec, bundle);
    mounts.insert(mounts.end(), files.begin(), files.end());
    return mounts;
}

Json linux_of(const ContainerSpec& spec) {
    Json namespaces = Json::array();
    for (const char* type : {"pid", "ipc", "uts", "mount"}) {
        namespaces.push_back({{"type", type}});
    }
    if (!spec.host_network) {
        namespaces.push_back({{"type", "network"}});
    }
    const Json no_devices = {{"allow", false}, {"access", "rwm"}};  // runc adds the harmless ones
    return {{"namespaces", namespaces},
            {"resources", {{"devices", Json::array({no_devices})}}},
            {"maskedPaths",
             Strings{"/proc/acpi", "/proc/asound", "/proc/kcore", "/proc/keys",
                     "/proc/latency_stats", "/proc/sched_debug", "/proc/scsi", "/proc/timer_list",
                     "/proc/timer_stats", "/sys/devices/virtual/powercap", "/sys/firmware"}},
            {"readonlyPaths",
             Strings{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"}}};
}

}  // namespace

void write_bundle(const ContainerSpec& spec, const fs::path& root, const fs::path& bundle) {
    write_file(bundle / "config.json",
               pretty_json({{"ociVersion", "1.0.2"},
                            {"hostname", kHostname},
                            // runc refuses a path with a link in it.
                            {"root", {{"path", fs::canonical(root).string()}}},
                            {"process", process_of(spec)},
                            {"mounts", mounts_of(spec, bundle)},
                            {"linux", linux_of(spec)}}));
}

}  // namespace graft
