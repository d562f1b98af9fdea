#pragma once

#include <set>

#include "build/pip/chosen_wheel.hpp"
#include "layers/python/project_set.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

/// What pip's choice may do to the projects of an image.
class ReplacementRules {
public:
    /// `asked` has the requirements that the step itself states. `installed` must outlive this
    /// object.
    ReplacementRules(const ProjectSet& installed, const MergedView& files,
                     const PythonEnvironment& python, const std::vector<Requirement>& asked,
                     const Strings& replace);

    /// Gives constraints that hold the image's ROCm builds, so that pip looks for what fits them.
    [[nodiscard]] std::vector<RequirementLine> constraints() const;
    /// Whether meeting a requirement that the image leaves unmet would take a refused wheel.
    [[nodiscard]] bool forbids_mending(const UnmetRequirement& unmet) const;
    /// Throws if a wheel would replace what must stay, or bring CUDA into a ROCm image.
    void require_allowed(const std::vector<ChosenWheel>& chosen) const;

private:
    [[nodiscard]] bool is_rocm_build(const std::string& project) const;
    void require_rocm_kept(const ChosenWheel& wheel, const std::vector<ChosenWheel>& chosen) const;
    void require_no_cuda(const ChosenWheel& wheel, const std::vector<ChosenWheel>& chosen) const;
    void require_named(const ChosenWheel& wheel, const std::vector<ChosenWheel>& chosen) const;

    const ProjectSet* installed_;
    bool has_rocm_ = false;
    /// The projects that the step names.
    std::set<std::string> named_;
    /// The named projects whose installed version the step means to be rid of.
    std::set<std::string> released_;
};

/// Spells the requirement for exactly this version.
std::string exact_requirement(const std::string& project, const std::string& version);

}  // namespace graft
