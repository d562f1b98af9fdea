#include "runtime/devices/devices.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/devices/cdi.hpp"
#include "runtime/devices/gpus.hpp"
#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Links are followed only at the top.
void collect(const DeviceRequest& request, bool is_top, std::vector<DeviceNode>& nodes) {
    struct stat status{};
    if ((is_top ? stat : lstat)(request.host.c_str(), &status) < 0) {
        return;
    }
    if (S_ISDIR(status.st_mode) && access(request.host.c_str(), R_OK) == 0) {
        for (const std::string& name : list_directory(request.host)) {
            collect({.host = request.host / name,
                     .target = request.target / name,
                     .permissions = request.permissions},
                    false, nodes);
        }
    } else if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
        nodes.push_back({.host = request.host,
                         .target = request.target,
                         .permissions = request.permissions,
                         .is_block = S_ISBLK(status.st_mode),
                         .major = major(status.st_rdev),
                         .minor = minor(status.st_rdev),
                         .mode = status.st_mode & ACCESSPERMS,
                         .uid = status.st_uid,
                         .gid = status.st_gid});
    }
}

}  // namespace

void DeviceSet::add(const DeviceRequest& request) {
    std::vector<DeviceNode> found;
    collect(request, true, found);
    if (found.empty()) {
        throw Error::not_found("there is no device {} on this machine", request.host.native())
            .with_hint(
                "check the path, and that its driver is loaded; 'graft doctor' lists the GPUs");
    }
    for (const DeviceNode& node : found) {
        std::erase_if(nodes, [&](const DeviceNode& old) { return old.target == node.target; });
        nodes.push_back(node);
    }
}

DeviceSet find_devices(const ContainerOptions& options) {
    DeviceSet devices;
    if (options.gpus) {
        add_gpus(*options.gpus, devices);
    }
    for (const DeviceRequest& request : options.devices) {
        devices.add(request);
    }
    if (!options.cdi_devices.empty()) {
        add_cdi_devices(options.cdi_devices, devices);
    }
    return devices;
}

std::vector<DeviceNode> all_host_devices() {
    // runc gives the container its own copy of these entries.
    const auto provided =
        split("console core fd full mqueue null ptmx pts random shm tty urandom zero", ' ');
    std::vector<DeviceNode> nodes;
    for (const std::string& name : list_directory("/dev")) {
        if (!contains(provided, name)) {
            collect({.host = "/dev/" + name, .target = ImagePath::parse("/dev/" + name)}, false,
                    nodes);
        }
    }
    return nodes;
}

IdMapping mapping_for(const ContainerOptions& options) {
    if (parse_unsigned(cut(options.process.user, ":").before) == getuid()) {
        return IdMapping::Single;
    }
    constexpr std::uint32_t kOpenToAll = S_IROTH | S_IWOTH;
    const auto needs_own_access = [](const DeviceNode& node) {
        return (node.mode & kOpenToAll) != kOpenToAll &&
               access(node.host.c_str(), R_OK | W_OK) == 0;
    };
    try {
        const DeviceSet devices = find_devices(options);
        return std::ranges::any_of(devices.nodes, needs_own_access) ? IdMapping::Single
                                                                    : IdMapping::Widest;
    } catch (const Error&) {
        return IdMapping::Widest;  // the missing device is reported when a container asks for it
    }
}

}  // namespace graft
