#include "smoke/driver.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "smoke/locate.hpp"

namespace graft::smoke {
namespace {

/// Returns what follows the first `label` on its line, in one of the kernel's small files.
std::string value_in(const std::string& path, std::string_view label = "") {
    std::array<char, 4096> bytes{};
    if (const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
        bytes.at(static_cast<std::size_t>(
            std::max<ssize_t>(read(file, bytes.data(), bytes.size() - 1), 0))) = '\0';
        close(file);
    }
    const std::string text = bytes.data();
    const std::size_t found = text.find(label);
    const std::size_t start =
        found == std::string::npos ? found : text.find_first_not_of(" \t", found + label.size());
    return start == std::string::npos ? "" : text.substr(start, text.find('\n', start) - start);
}

}  // namespace

Driver driver_for(const std::string& api) {
    utsname system{};
    uname(&system);
    const std::string name = api == "cuda" ? "nvidia" : "amdgpu";
    const std::string module = "/sys/module/" + name;
    return {.name = access(module.c_str(), F_OK) == 0 ? name : "",
            .version = value_in(module + "/version"),
            .kernel = system.release};
}

std::vector<std::pair<std::string, std::string>> firmware_at(std::string pci_address) {
    // CUDA writes the address in capitals, and the kernel does not.
    for (char& c : pci_address) {
        c = c >= 'A' && c <= 'F' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    const std::string amd = "/sys/bus/pci/devices/" + pci_address;
    const std::string nvidia = "/proc/driver/nvidia/gpus/" + pci_address + "/information";
    std::vector<std::pair<std::string, std::string>> parts{
        {"vbios", value_in(amd + "/vbios_version") + value_in(nvidia, "Video BIOS:")},
        {"gsp", value_in(nvidia, "GPU Firmware:")}};
    const std::string suffix = "_fw_version";
    const std::string pattern = amd + "/fw_version/*" + suffix;
    for (const std::string& path : matching(pattern)) {
        const std::size_t start = path.rfind('/') + 1;
        parts.emplace_back(path.substr(start, path.size() - suffix.size() - start), value_in(path));
    }
    std::erase_if(parts, [](const auto& part) { return part.second.empty(); });
    std::ranges::sort(parts);
    return parts;
}

}  // namespace graft::smoke
