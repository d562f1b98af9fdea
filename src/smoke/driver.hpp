#pragma once

#include <string>
#include <utility>
#include <vector>

// The host's versions, as the kernel shows them in /sys and /proc. What it does not show is empty.
namespace graft::smoke {

struct Driver {
    std::string name;
    /// The amdgpu that comes with Linux has no version but the kernel's.
    std::string version;
    std::string kernel;
};

/// `api` is "hip" or "cuda".
Driver driver_for(const std::string& api);

/// Returns the name and version of each part of a GPU's firmware, sorted by name.
std::vector<std::pair<std::string, std::string>> firmware_at(std::string pci_address);

}  // namespace graft::smoke
