#pragma once

#include "runtime/devices/devices.hpp"

// The Container Device Interface: files in /etc/cdi and /var/run/cdi that say what a device needs.
namespace graft {

struct CdiKind {
    /// Such as "nvidia.com/gpu".
    std::string kind;
    Strings names;
};

/// Finds the first kind whose class is "gpu". The result has no names if there is none.
CdiKind find_cdi_gpus();

/// Each name is `KIND=NAME`.
void add_cdi_devices(const Strings& names, DeviceSet& devices);

}  // namespace graft
