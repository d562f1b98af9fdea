#include "layers/index/kept_files.hpp"

#include <algorithm>
#include <array>

#include "support/stream.hpp"

namespace graft {

bool worth_keeping(const ImagePath& path, std::uint64_t size) {
    using namespace std::string_view_literals;
    constexpr std::array kSystemFiles{"/etc/passwd"sv, "/etc/group"sv, "/etc/os-release"sv,
                                      "/usr/lib/os-release"sv, "/var/lib/dpkg/status"sv};
    constexpr std::array kProjectFiles{"METADATA"sv,
                                       "RECORD"sv,
                                       "PKG-INFO"sv,
                                       "entry_points.txt"sv,
                                       "direct_url.json"sv,
                                       "top_level.txt"sv,
                                       "installed-files.txt"sv,
                                       "namespace_packages.txt"sv};

    const std::string_view name = path.name();
    const ImagePath parent = path.parent();
    const std::string_view directory = parent.name();
    if (size > 32 * kMiB) {
        return false;
    }
    if (directory.ends_with(".dist-info") || directory.ends_with(".egg-info") ||
        directory == "EGG-INFO") {
        return std::ranges::count(kProjectFiles, name) > 0;
    }
    if (directory == "site-packages" || directory == "dist-packages") {
        return name.ends_with(".pth") || name.ends_with(".egg-link") || name.ends_with(".egg-info");
    }
    return name == "pyvenv.cfg" || (name == "patchlevel.h" && directory.starts_with("python")) ||
           std::ranges::count(kSystemFiles, path.str()) > 0;
}

}  // namespace graft
