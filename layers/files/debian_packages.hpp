#pragma once

#include "layers/files/merged_view.hpp"

namespace graft {

struct DebianPackage {
    std::string name;
    std::string version;
    std::string architecture;
    /// The name of the source package, if that differs.
    std::string source;
};

/// Lists the packages that dpkg's database marks as installed.
std::vector<DebianPackage> debian_packages(const MergedView& files);

/// Returns "" if the package is not installed.
std::string debian_package_version(const MergedView& files, std::string_view name);

}  // namespace graft
