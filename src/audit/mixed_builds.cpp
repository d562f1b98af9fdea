#include "audit/mixed_builds.hpp"

#include "audit/library_names.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool is_torch_for_cuda(std::string_view name) {
    return is_one_of(name, {"libtorch_cuda.so", "libc10_cuda.so"});
}

/// Gives the directory that Python imports, or for a file outside Python its own.
ImagePath top_package_of(const ImagePath& path) {
    const ImagePath site = site_directory_of(path);
    return site.is_root() ? path.parent() : site / cut(path.relative_to(site), "/").before;
}

}  // namespace

AuditFindings find_cuda_builds(const Binaries& binaries) {
    std::set<ImagePath> passed_over;
    for (const Binary* each : filtered(binaries, &Binary::has_gpu_code)) {
        passed_over.insert(top_package_of(each->path()));  // it has a build for each vendor
    }
    AuditFindings findings;
    for (const Binary* each : binaries) {
        const Strings& needed = each->elf().needed;
        const bool is_torch = is_torch_for_cuda(each->path().name());
        const bool uses_cuda = each->has_section(".nv_fatbin") ||
                               std::ranges::any_of(needed, [](const std::string& name) {
                                   return name.starts_with("libcudart");
                               });
        const bool is_cuda = is_torch || std::ranges::any_of(needed, is_torch_for_cuda) ||
                             (uses_cuda && std::ranges::any_of(needed, is_torch_library));
        if (is_cuda && passed_over.insert(top_package_of(each->path())).second) {
            findings.push_back(
                {.kind = AuditFinding::Kind::CudaBuild,
                 .path = each->path(),
                 .remark =
                     "it was built for CUDA, as PyPI's wheels of torch and its extensions are, and not for ROCm"});
        }
    }
    return findings;
}

AuditFindings find_second_runtimes(const Inventory& image) {
    std::map<std::pair<ImagePath, std::uint64_t>, ImagePath>
        runtimes;  // a wheel has copies in place of links
    for (const Binary* each : image.binaries()) {
        if (is_hip_runtime(each->path().name())) {
            runtimes.try_emplace({each->path().parent(), each->size()}, each->path());
        }
    }
    AuditFindings findings;
    for (const auto& [key, path] : runtimes) {
        if (const ImagePath& first = runtimes.begin()->second; path != first) {
            findings.push_back(
                {.kind = AuditFinding::Kind::SecondRuntime,
                 .path = path,
                 .remark =
                     fmt::format("{} is a HIP runtime too, and a process that loads both may crash",
                                 first.str()),
                 .is_warning = true});
        }
    }
    return findings;
}

}  // namespace graft
