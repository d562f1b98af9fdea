#include "audit/library_names.hpp"

#include <fmt/core.h>

#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {

bool is_library_name(std::string_view name) {
    static const Pattern ending(R"(.\.so(?:\.\d[0-9a-z]*)*$)");
    return contains(name, ".so") && ending.last_match(name);
}

std::string lasting_name(std::string_view name) {
    static const Pattern auditwheels_hash("-[0-9a-f]{8}$");
    return auditwheels_hash.replace_first(std::string(cut(name, ".").before), "");
}

std::string lasting_path(const ImagePath& path) {
    static const Pattern version(R"([-.\d]+)");
    const ImagePath directory = path.parent();
    return version.replace_all(fmt::format("{}/{}/", directory.parent().name(), directory.name()),
                               "") +
           lasting_name(path.name());
}

bool is_hip_runtime(std::string_view name) {
    return name.starts_with("libamdhip64") && is_library_name(name);
}

bool is_rocm_library(std::string_view name) {
    static const Pattern start(
        "^lib(?:amdhip|amd_comgr|amd_smi|aotriton|hip[a-z]|hsa-|MIOpen|rccl|"
        "roc(?:alution|blas|fft|m_|m-|prof|rand|shmem|solver|sparse|tracer|tx))");
    return start.last_match(name).has_value();
}

bool is_torch_library(std::string_view name) {
    return name.starts_with("libc10") || name.starts_with("libtorch_") ||
           name.starts_with("libtorch.");
}

ImagePath site_directory_of(const ImagePath& path) {
    ImagePath site = path.parent();
    while (!site.is_root() && !is_one_of(site.name(), {"site-packages", "dist-packages"})) {
        site = site.parent();
    }
    return site;
}

}  // namespace graft
