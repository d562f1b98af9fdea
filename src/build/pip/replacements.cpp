#include "build/pip/replacements.hpp"

#include "layers/python/version.hpp"

namespace graft {
namespace {

/// All of these install the package `triton`.
bool is_triton(std::string_view project) {
    return is_one_of(
        project, {"triton", "pytorch-triton", "pytorch-triton-rocm", "triton-rocm", "amd-triton"});
}

bool is_of_torch(std::string_view project) {
    return is_one_of(project, {"torch", "torchvision", "torchaudio"});
}

bool is_named_for_rocm(std::string_view project, std::string_view version) {
    return contains(project, "rocm") || contains(cut(version, "+").after, "rocm");
}

/// NVML's binding is plain Python, and many tools that also serve AMD's GPUs require it.
bool is_nvidia_library(std::string_view project) {
    return (project.starts_with("nvidia-") || project.starts_with("cuda-") ||
            project.starts_with("cupy-cuda")) &&
           !project.starts_with("nvidia-ml-py");
}

/// PyPI's builds of torch are for CUDA, and have no local version to say so.
bool is_built_for_cuda(const ChosenWheel& wheel) {
    std::string_view local = cut(wheel.version, "+").after;
    return (local.empty() && is_of_torch(wheel.project)) ||
           (consume_prefix(local, "cu") && !local.empty() && is_digit(local.front()));
}

/// Appends a sentence for each of `needs` that is about `project`.
void add_demands(const std::string& label, const Strings& needs, const std::string& project,
                 Strings& demands) {
    for (const std::string& text : needs) {
        std::string_view rest = text;
        if (normalize_project_name(consume_word(rest, "-_.")) == project) {
            demands.push_back(fmt::format("{} requires {}", label, text));
        }
    }
}

/// Says why pip wants the wheel.
std::string reason_for(const ChosenWheel& wheel, const std::vector<ChosenWheel>& chosen,
                       const ProjectSet& installed) {
    Strings demands;
    if (wheel.origin == WheelOrigin::Named) {
        demands.push_back("the step asks for " + wheel.project);
    }
    for (const ChosenWheel& other : chosen) {
        add_demands(other.label(), other.needs, wheel.project, demands);
    }
    for (const auto& [name, metadata] : installed.all()) {
        const auto needs =
            transformed(installed.requirements_in(metadata.all("Requires-Dist")),
                        [](const Requirement& each) { return each.name + each.specifiers; });
        if (!contains(chosen, name, &ChosenWheel::project)) {
            add_demands(fmt::format("the image's {} {}", name, metadata.get("Version")), needs,
                        wheel.project, demands);
        }
    }
    constexpr std::size_t kMostShown = 8;
    demands.resize(std::min(demands.size(), kMostShown));
    return demands.empty() ? "an extra requires it" : join(demands, "; ");
}

}  // namespace

ReplacementRules::ReplacementRules(const ProjectSet& installed, const MergedView& files,
                                   const PythonEnvironment& python,
                                   const std::vector<Requirement>& asked, const Strings& replace)
    : installed_(&installed),
      has_rocm_(files.exists(ImagePath::parse("/opt/rocm")) ||
                files.exists(python.scheme.platlib / "torch/lib/libtorch_hip.so") ||
                std::ranges::any_of(
                    installed.all(),
                    [](const auto& project) {
                        return (project.first.starts_with("rocm-sdk") || project.first == "torch" ||
                                is_triton(project.first)) &&
                               is_named_for_rocm(project.first, project.second.get("Version"));
                    })),
      named_(set_of(replace, normalize_project_name)),
      released_(named_) {
    for (const Requirement& each : asked) {
        const std::string project = normalize_project_name(each.name);
        named_.insert(project);
        if (const auto version = installed.version_of(project);
            each.has_url || (version && !satisfies(*version, each.specifiers))) {
            released_.insert(project);
        }
    }
}

std::vector<RequirementLine> ReplacementRules::constraints() const {
    std::vector<RequirementLine> lines;
    for (const auto& [project, metadata] : installed_->all()) {
        if (const std::string version = metadata.get("Version");
            is_rocm_build(project) && !released_.contains(project) && !version.empty()) {
            lines.push_back({.text = exact_requirement(project, version),
                             .where = "the image's ROCm build",
                             .is_constraint = true});
        }
    }
    return lines;
}

bool ReplacementRules::forbids_mending(const UnmetRequirement& unmet) const {
    const std::string needed = unmet.needed();
    if (unmet.found) {
        return !(is_rocm_build(needed) ? released_ : named_).contains(needed);
    }
    const bool has_triton = std::ranges::any_of(
        installed_->all(), [](const auto& project) { return is_triton(project.first); });
    return has_rocm_ && (is_nvidia_library(needed) || (is_triton(needed) && has_triton));
}

void ReplacementRules::require_allowed(const std::vector<ChosenWheel>& chosen) const {
    if (has_rocm_) {
        for (const ChosenWheel& wheel : chosen) {
            require_rocm_kept(wheel, chosen);
        }
        for (const ChosenWheel& wheel : chosen) {
            require_no_cuda(wheel, chosen);
        }
    }
    for (const ChosenWheel& wheel : chosen) {
        require_named(wheel, chosen);
    }
}

/// A torch or Triton from CI has only its commit in its version, so the image has to tell.
bool ReplacementRules::is_rocm_build(const std::string& project) const {
    const auto version = installed_->version_of(project);
    return version && has_rocm_ &&
           (is_named_for_rocm(project, *version) || is_triton(project) || is_of_torch(project));
}

void ReplacementRules::require_rocm_kept(const ChosenWheel& wheel,
                                         const std::vector<ChosenWheel>& chosen) const {
    for (const auto& [project, metadata] : installed_->all()) {
        const bool is_same = project == wheel.project;
        const bool overwrites =
            is_same ? is_rocm_build(project) && !is_named_for_rocm(project, wheel.version)
                    : is_triton(project) && is_triton(wheel.project);
        if (overwrites) {
            throw Error::bad_input("{} would replace ROCm's {} {}: {}", wheel.label(), project,
                                   metadata.get("Version"), reason_for(wheel, chosen, *installed_))
                .with_hint(
                    "ask for versions that fit it, or name an 'index' with ROCm's builds; a 'wheel' step installs any build");
        }
    }
}

void ReplacementRules::require_no_cuda(const ChosenWheel& wheel,
                                       const std::vector<ChosenWheel>& chosen) const {
    if (is_nvidia_library(wheel.project) || is_built_for_cuda(wheel)) {
        throw Error::bad_input("{} would bring {} into a ROCm image: {}", wheel.label(),
                               is_built_for_cuda(wheel) ? "a build for CUDA" : "NVIDIA's libraries",
                               reason_for(wheel, chosen, *installed_))
            .with_hint(
                "name an 'index' with ROCm's builds, or add the project that needs it in a 'wheel' step with 'deps: false'");
    }
}

void ReplacementRules::require_named(const ChosenWheel& wheel,
                                     const std::vector<ChosenWheel>& chosen) const {
    const auto version = installed_->version_of(wheel.project);
    if (version && wheel.origin != WheelOrigin::Named && !named_.contains(wheel.project)) {
        throw Error::bad_input(
            "{} would replace the image's {} {}, which the step does not name: {}", wheel.label(),
            wheel.project, *version, reason_for(wheel, chosen, *installed_))
            .with_hint("add 'replace: [{}]' to the step, or keep it by asking for '{}' too",
                       wheel.project, exact_requirement(wheel.project, *version));
    }
}

std::string exact_requirement(const std::string& project, const std::string& version) {
    return fmt::format("{}{}{}", project, Version::parse(version) ? "==" : "===", version);
}

}  // namespace graft
